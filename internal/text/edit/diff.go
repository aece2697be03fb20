package edit

// maxDiffCells bounds the table of diff. Beyond it, all that lies between the
// common start and the common end counts as changed.
const maxDiffCells = 1 << 23

// A hunk replaces a[a0:a1] with b[b0:b1]. Either range may be empty.
type hunk struct{ a0, a1, b0, b1 int }

// diff returns the fewest changes that turn a into b, in order.
func diff(a, b []string) []hunk {
	head, tail := commonEnds(a, b)
	a, b = a[head:len(a)-tail], b[head:len(b)-tail]
	if len(a)+len(b) == 0 {
		return nil
	}
	if len(a)*len(b) == 0 || len(a)*len(b) > maxDiffCells {
		return []hunk{{head, head + len(a), head, head + len(b)}}
	}
	common := commonLengths(a, b)
	var hunks []hunk
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		i0, j0 := i, j
		for (i < len(a) || j < len(b)) && (i == len(a) || j == len(b) || a[i] != b[j]) {
			if j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1] {
				i++
			} else {
				j++
			}
		}
		if i > i0 || j > j0 {
			hunks = append(hunks, hunk{head + i0, head + i, head + j0, head + j})
		}
		if i == len(a) && j == len(b) {
			break
		}
	}
	return hunks
}

// commonEnds counts the items that a and b share at the start, then at the end.
func commonEnds(a, b []string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// commonLengths holds at [i][j] the length of the longest common subsequence of a[i:] and b[j:].
func commonLengths(a, b []string) [][]uint16 {
	table := make([][]uint16, len(a)+1)
	table[len(a)] = make([]uint16, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		row, below := make([]uint16, len(b)+1), table[i+1]
		for j := len(b) - 1; j >= 0; j-- {
			if a[i] == b[j] {
				row[j] = below[j+1] + 1
			} else {
				row[j] = max(below[j], row[j+1])
			}
		}
		table[i] = row
	}
	return table
}
