package annotation

// OnlyOurs names, without Prefix, the keys among annotations that only this class honours.
func OnlyOurs(annotations map[string]string) []string {
	var names []string
	for _, k := range keys {
		if _, _, set := k.find(annotations); set && k.scope == ours {
			names = append(names, k.name)
		}
	}
	return names
}

// OnlyKPAs reports whether a whole key is one that only the KPA honours.
func OnlyKPAs(key string) bool {
	k := keySpelt(key)
	return k != nil && k.scope == kpaOnly
}
