package region

import "keyprint/internal/vec"

const (
	// Cells is how many are read across the square, 8 pixels apart.
	Cells = 16
	// Points is how many lie across the grid: the cells' centres, in every pose.
	Points = 2*Cells - 1 + 2*reach

	step  = Side / Cells / 2 // pixels between points
	reach = 2                // steps
)

// A Pose is a shift, in steps of 4 pixels.
type Pose struct{ x, y int }

// Poses returns the shifts whose squared length is at most limit, starting with none.
func Poses(limit int) []Pose {
	poses := []Pose{{}}
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			if square := x*x + y*y; square > 0 && square <= limit {
				poses = append(poses, Pose{x, y})
			}
		}
	}
	return poses
}

// Point returns where in a Points×Points grid a cell lies.
func (p Pose) Point(row, col int) int { return (reach+2*row+p.y)*Points + reach + 2*col + p.x }

// Taps returns, for each point along a side, the weight that a kernel centred
// there gives each pixel. Beyond its edges the square continues as in a mirror.
func Taps(kernel func(offset float64) float64) vec.Matrix {
	taps := vec.NewMatrix(Points, Side)
	for offset := -Side / 2; offset < Side/2; offset++ {
		weight := float32(kernel(float64(offset) + 0.5))
		for point := range Points {
			pixel := (point-reach+1)*step + offset
			taps.Row(point)[min(max(pixel, -1-pixel), 2*Side-1-pixel)] += weight
		}
	}
	return taps
}
