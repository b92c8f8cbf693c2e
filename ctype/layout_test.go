package ctype_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"moontrace/ctype"
	"moontrace/ctype/randomc"
)

const layoutProgram = `
#include <stdio.h>
#include <stddef.h>
#include <string.h>
static void bits(const char *name, unsigned char *p, int size) {
  int first = -1, count = 0;
  for (int i = 0; i < 8*size; i++) if (p[i/8] >> i%8 & 1 && !count++) first = i;
  printf("%s bit %d width %d\n", name, first, count);
}
#define RECORD(t) printf(#t " size %zu align %zu\n", sizeof(t), __alignof__(t));
#define FIELD(t, m) printf(#t "." #m " at %zu\n", offsetof(t, m));
#define BITS(t, m) { static t x; x.m = -1; bits(#t "." #m, (void *)&x, sizeof x); }
`

func TestLayoutMatchesGCC(t *testing.T) {
	for _, abi := range []ctype.ABI{ctype.SystemV, ctype.AAPCS64} {
		t.Run(randomc.Machine(abi), func(t *testing.T) {
			g := randomc.New(1)
			for range 1500 {
				g.Record()
			}
			r := ctype.NewRegistry(abi)
			if err := r.Declare(g.Source.String()); err != nil {
				t.Fatal(err)
			}
			probes, ours := describe(r, g.Records)
			command := []string{randomc.Compile(t, abi, layoutProgram+g.Source.String()+"int main(void) {"+probes+"}", "-static")}
			if abi != ctype.Host() {
				command = []string{randomc.Tool(t, "qemu-"+randomc.Machine(abi)), command[0]}
			}
			output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output()
			theirs := strings.Split(strings.TrimSpace(string(output)), "\n")
			if err != nil || len(theirs) != len(ours) {
				t.Fatalf("%d lines for %d: %v", len(theirs), len(ours), err)
			}
			for i := range ours {
				if ours[i] != theirs[i] {
					name := strings.FieldsFunc(ours[i], func(c rune) bool { return c == ' ' || c == '.' })[0]
					before, _, _ := strings.Cut(g.Source.String(), " "+name+";\n")
					t.Fatalf("%s, but gcc has %s, in\n%s", ours[i], theirs[i], before[max(len(before)-800, 0):])
				}
			}
		})
	}
}

// describe returns C statements that print the layout of the records, and the lines that they must print.
func describe(r *ctype.Registry, records []randomc.Type) (string, []string) {
	var probes strings.Builder
	var lines []string
	for _, record := range records {
		t := r.Lookup(record.Name).Type
		fmt.Fprintf(&probes, "RECORD(%s)\n", record.Name)
		lines = append(lines, fmt.Sprintf("%s size %d align %d", record.Name, t.Size, t.Align))
		for _, member := range record.Members {
			field, _ := r.Member(t, member.Name)
			macro, place := "FIELD", fmt.Sprint("at ", field.Offset)
			if width := int(field.Width); member.IsBitField {
				if width == 0 {
					width = 8 * field.Type.Size
				}
				macro, place = "BITS", fmt.Sprintf("bit %d width %d", 8*field.Offset+int(field.Shift), width)
			}
			if field.Offset+int(field.Span) > t.Size {
				place = "reaches past the end"
			}
			fmt.Fprintf(&probes, "%s(%s, %s)\n", macro, record.Name, member.Name)
			lines = append(lines, record.Name+"."+member.Name+" "+place)
		}
	}
	return probes.String(), lines
}
