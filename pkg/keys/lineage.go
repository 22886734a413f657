package keys

import "crypto/ed25519"

// Lineage returns the public halves of a signing key, past and present. The present one is last.
func (s *Store) Lineage(name Name) ([]ed25519.PublicKey, error) {
	private, err := s.Private(name)
	if err != nil {
		return nil, err
	}
	trusted, err := s.Trusted()
	if err != nil {
		return nil, err
	}
	present := private.Public().(ed25519.PublicKey)
	var lineage []ed25519.PublicKey
	for _, p := range trusted {
		if p.Name == name && !p.Key.Equal(present) {
			lineage = append(lineage, p.Key)
		}
	}
	return append(lineage, present), nil
}
