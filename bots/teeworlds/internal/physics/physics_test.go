package physics

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

// mapFile saves rows of tiles, where # is solid and x unhookable, as the game's editor would.
func mapFile(rows ...string) []byte {
	var block bytes.Buffer
	packed := zlib.NewWriter(&block)
	for _, c := range strings.Join(rows, "") {
		_, _ = packed.Write([]byte{map[rune]byte{'#': 1, 'x': 3}[c], 0, 0, 0})
	}
	packed.Close()
	layer := []int32{5 << 16, 60, 0, 2, 0, 4, int32(len(rows[0])), int32(len(rows)), 1, 0, 0, 0, 0, -1, 0, -1, 0}
	header := []int32{4, 0, 0, 1, 1, 1, int32(4 * len(layer)), int32(block.Len()), 5, 0, 1, 0, 0, 0}
	file, _ := binary.Append([]byte("DATA"), binary.LittleEndian, append(header, layer...))
	return append(file, block.Bytes()...)
}

var room = mapFile(
	"#####xxxxx",
	"#        #",
	"#        #",
	"#        #",
	"#        #",
	"##########",
)

func TestABodyGoesOnByTheGamesRules(t *testing.T) {
	m, err := ReadMap(room)
	if err != nil {
		t.Fatal(err)
	}
	const floor, rightWall = 5*tileSize - radius - 1, 9*tileSize - radius - 1
	upwards := func(x int32) Body {
		return Body{Position: Point{x, floor}, Hook: Hook{State: flying, Position: Point{x, floor}, Aim: Point{0, -fine}}}
	}
	for name, c := range map[string]struct {
		from  Body
		ticks int
		want  Point
	}{
		"stands":             {Body{Position: Point{100, floor}}, 150, Point{100, floor}},
		"falls to the floor": {Body{Position: Point{100, 50}}, 150, Point{100, floor}},
		"gathers speed":      {Body{Position: Point{100, floor}, Direction: 1}, 7, Point{100 + 2 + 4 + 6 + 8 + 3*10, floor}},
		"stops at a wall":    {Body{Position: Point{100, floor}, Direction: 1}, 150, Point{rightWall, floor}},
		"cannot hook metal":  {upwards(200), 12, Point{200, floor}},
	} {
		for range c.ticks {
			c.from.Step(m)
		}
		if c.from.Position != c.want {
			t.Errorf("%s: it ends at %v, want %v", name, c.from.Position, c.want)
		}
	}
	hooked := upwards(100)
	for range 12 {
		hooked.Step(m)
	}
	if hooked.Position.Y > floor-2*tileSize {
		t.Errorf("a hook in the ceiling has pulled the body to %v", hooked.Position)
	}
}

func FuzzMap(f *testing.F) {
	f.Add(room, int32(100), int32(9000), int32(flying))
	f.Add(room[:60], int32(0), int32(0), int32(0))
	f.Add(room, int32(math.MinInt32), int32(math.MaxInt32), int32(flying))
	f.Fuzz(func(t *testing.T, file []byte, place, speed, hook int32) {
		m, err := ReadMap(file)
		if err != nil {
			return
		}
		b := Body{Position: Point{place, place}, Velocity: Point{speed, speed}, Hook: Hook{State: hook, Position: Point{speed, place}, Aim: Point{speed, place}}}
		b.Step(m)
		if b.Velocity.over(fine).length() > maxSpeed+1 {
			t.Errorf("the velocity is %v", b.Velocity)
		}
	})
}
