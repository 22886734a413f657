package auditlog

import (
	"crypto/sha256"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// A tree is all that must be remembered of a log to extend it: the roots of its complete subtrees, largest first,
// and the hash of its last entry.
type tree struct {
	size     uint64
	frontier []tlog.Hash
	last     tlog.Hash
}

// A node names the complete subtree over leaves index<<level up to (index+1)<<level. Leaf i is entry i+1.
type node struct {
	level int
	index uint64
}

// end returns the entry that completes the node.
func (n node) end() uint64 { return (n.index + 1) << n.level }

// add appends a leaf, and tells seen, if not nil, of every node that the leaf completes.
func (t *tree) add(leaf tlog.Hash, seen func(node, tlog.Hash)) {
	t.last = leaf
	hash, at := leaf, node{0, t.size}
	for {
		if seen != nil {
			seen(at, hash)
		}
		if at.index%2 == 0 {
			break
		}
		left := len(t.frontier) - 1
		hash, at = tlog.NodeHash(t.frontier[left], hash), node{at.level + 1, at.index / 2}
		t.frontier = t.frontier[:left]
	}
	t.frontier = append(t.frontier, hash)
	t.size++
}

func (t *tree) root() tlog.Hash {
	if t.size == 0 {
		return sha256.Sum256(nil)
	}
	root := t.frontier[len(t.frontier)-1]
	for _, left := range slices.Backward(t.frontier[:len(t.frontier)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}

func (t *tree) clone() tree { return tree{t.size, slices.Clone(t.frontier), t.last} }
