package images

import (
	"math"
	"slices"

	"github.com/sheaf/sheaf/internal/option"
)

// Values of [Options.CenterbiasScale].
const (
	logScale    = "log"
	linearScale = "linear"
)

// checkTemplateScale refuses a template whose values are evidently not logs, and
// gives a notice for one that may not be. A template is renormalized, so logs
// may have any offset, and only the spread of the values can tell.
func checkTemplateScale(g grid, notice func(string)) error {
	least, most, total := slices.Min(g.values), slices.Max(g.values), 0.0
	for _, v := range g.values {
		total += v
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < densityTolerance }
	probabilities := len(g.values) > 1 && near(total, 1)
	// Resizing can take a linear map slightly below 0. A constant map is uniform on either scale.
	if least < -most/100 || least == most && !probabilities {
		return nil
	}
	mean := total / float64(len(g.values))
	// The weights of a centerbias fall to near 0, and most lie low in their range:
	// the mean of a Gaussian is about 0.3 of the way up, and that of its logs 0.7.
	// Logs that span more than 25 would leave most of the image with no density.
	bottomHeavy := least < most/2 && (mean < (least+most)/2 || most > 50)
	if most < 1+densityTolerance || near(mean, 1) || most == 255 || bottomHeavy {
		return option.Errorf("the values run from %.4g to %.4g, so they look like probabilities or weights, not logs; "+
			"pass {CenterbiasScale linear} to take their logs, or {CenterbiasScale log} if they are logs", least, most)
	}
	notice(option.Sprintf("the values run from %.4g to %.4g and are taken as logs; "+
		"if they are not logs, pass {CenterbiasScale linear}", least, most))
	return nil
}

// takeLogs replaces the weights in g by their logs.
func (g grid) takeLogs() error {
	if i := slices.IndexFunc(g.values, func(v float64) bool { return v < 0 }); i >= 0 {
		return option.Errorf("the map holds %v in row %d, column %d (from 0), and a weight cannot be negative; "+
			"clip it at 0, or if it holds logs leave out {CenterbiasScale}", g.values[i], i/g.width, i%g.width)
	}
	for i, v := range g.values {
		g.values[i] = math.Log(v)
	}
	return nil
}
