package diff

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
)

const (
	// maxReversible is the largest old content that a binary patch carries, for git apply --reverse.
	maxReversible = 1 << 20
	bytesPerLine  = 52
	lineLengths   = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Digits  = "0123456789" + lineLengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

// A compressor holds about a megabyte.
var compressors = sync.Pool{New: func() any {
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return z
}}

func writeBinary(out *bytes.Buffer, before, after []byte) {
	out.WriteString("GIT binary patch\n")
	writeLiteral(out, after)
	if len(before) <= maxReversible {
		writeLiteral(out, before)
	}
}

func writeLiteral(out *bytes.Buffer, data []byte) {
	out.Grow(len(data) + len(data)/3)
	fmt.Fprintf(out, "literal %d\n", len(data))
	lines := bufio.NewWriterSize(base85Lines{out}, 64*bytesPerLine)
	z := compressors.Get().(*zlib.Writer)
	z.Reset(lines)
	// Nothing below can fail: it all ends in a bytes.Buffer.
	_, _ = z.Write(data)
	_ = z.Close()
	_ = lines.Flush()
	z.Reset(nil)
	compressors.Put(z)
	out.WriteByte('\n')
}

// base85Lines writes git's encoding: each line is a letter for its length, then five digits for each four bytes.
type base85Lines struct{ out *bytes.Buffer }

func (w base85Lines) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, bytesPerLine) {
		line := append(w.out.AvailableBuffer(), lineLengths[len(chunk)-1])
		for four := range slices.Chunk(chunk, 4) {
			var word [4]byte
			copy(word[:], four)
			var digits [5]byte
			for i, n := 4, binary.BigEndian.Uint32(word[:]); i >= 0; i, n = i-1, n/85 {
				digits[i] = base85Digits[n%85]
			}
			line = append(line, digits[:]...)
		}
		w.out.Write(append(line, '\n'))
	}
	return len(data), nil
}
