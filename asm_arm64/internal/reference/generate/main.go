// Command generate writes the arm64 back end's templates.go into the current directory.
package main

import (
	"log"
	"os"

	"moontrace/asm_arm64/internal/reference"
)

func main() {
	source, err := reference.Source()
	if err == nil {
		err = os.WriteFile("templates.go", source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
