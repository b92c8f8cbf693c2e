package opt

// PassNames returns the names that Run gives to its passes, in their order.
func PassNames() (names []string) {
	for _, pass := range &passes {
		names = append(names, pass.name)
	}
	return append(names, "compact")
}
