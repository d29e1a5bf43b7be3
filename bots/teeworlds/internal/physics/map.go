package physics

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A Map has the tiles of a level that players collide with. It is never changed once read.
type Map struct {
	width, height int
	tiles         []tile
}

type tile uint8

const (
	solid tile = 1
	// unhookable is solid too.
	unhookable tile = 3

	tileSize = 32
	maxTiles = 1 << 22
)

// at gives the tile at a point. Those at the map's edge go on for ever.
func (m *Map) at(p vec) tile {
	column, row := min(max(round(p.x)/tileSize, 0), m.width-1), min(max(round(p.y)/tileSize, 0), m.height-1)
	return m.tiles[row*m.width+column]
}

func (m *Map) blocks(p vec) bool {
	t := m.at(p)
	return t == solid || t == unhookable
}

// ErrMalformed is the fault of a file that is no map.
var ErrMalformed = errors.New("the map is malformed")

// A datafile is the container of a map: tables of 32-bit words, and then compressed blocks.
type datafile []byte

// word gives the nth word, or -1 if there is none.
func (f datafile) word(n int) int {
	if n < 0 || n >= len(f)/4 {
		return -1
	}
	return int(int32(binary.LittleEndian.Uint32(f[4*n:])))
}

// ReadMap reads the game layer of a map's file.
func ReadMap(file []byte) (*Map, error) {
	const (
		headerWords          = 9
		layerItem, tileLayer = 5, 2
		isGameLayer          = 1
	)
	f := datafile(file)
	types, items, blocks, itemBytes := f.word(4), f.word(5), f.word(6), f.word(7)
	if !bytes.HasPrefix(file, []byte("DATA")) || f.word(1) != 4 || items > len(file) {
		return nil, ErrMalformed
	}
	itemOffsets := headerWords + 3*types
	blockOffsets := itemOffsets + items
	firstItem := blockOffsets + 2*blocks
	for i := range items {
		item := firstItem + f.word(itemOffsets+i)/4
		field := func(n int) int { return f.word(item + 2 + n) }
		if f.word(item)>>16 != layerItem || field(1) != tileLayer || field(6)&isGameLayer == 0 {
			continue
		}
		version, width, height, block := field(3), field(4), field(5), field(14)
		start := 4*firstItem + itemBytes + f.word(blockOffsets+block)
		if width < 1 || height < 1 || width > maxTiles/height || start < 0 || start > len(file) {
			break
		}
		tiles, err := readTiles(file[start:], width*height, version > 3)
		if err != nil {
			break
		}
		return &Map{width, height, tiles}, nil
	}
	return nil, ErrMalformed
}

// readTiles unpacks a block. In newer files, each tile says how many more of it follow.
func readTiles(block []byte, count int, repeats bool) ([]tile, error) {
	unpacked, err := zlib.NewReader(bytes.NewReader(block))
	if err != nil {
		return nil, err
	}
	var tiles []tile
	for saved := make([]byte, 4); len(tiles) < count; {
		if _, err := io.ReadFull(unpacked, saved); err != nil {
			return nil, err
		}
		tiles = append(tiles, tile(saved[0]))
		if repeats {
			tiles = append(tiles, slices.Repeat([]tile{tile(saved[0])}, int(saved[2]))...)
		}
	}
	return tiles[:count], nil
}
