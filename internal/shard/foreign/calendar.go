package foreign

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sheaf/sheaf/format"
)

// Spark 2, and later releases in their LEGACY mode, store dates and instants in
// Java's old calendar, which is Julian before 15 October 1582. Parquet's calendar is
// Gregorian throughout. Spark moves such values when it reads them, so that they
// keep their year, month and day, and so does this file.

// legacyCalendar is the calendar of a column that Spark wrote in that way.
type legacyCalendar struct {
	zone string // of the session that wrote it
	// offset is the zone's seconds east of UTC, if it has always been the same.
	offset  int64
	isFixed bool
}

// asUTC matches the zones that Java's old calendar takes for UTC. Among them are the
// offsets that do not begin with GMT, which it does not know.
var asUTC = regexp.MustCompile(`^((Etc/)?(UTC|UCT|UT|GMT|GMT0|Z|Zulu|Universal|Greenwich)|(UTC?)?[-+][\d:]+|)$`)

// sparkCalendar returns the calendar of a column if it is the legacy one, or nil.
// The properties are those of the file's footer.
func sparkCalendar(properties map[string]string, s stored) *legacyCalendar {
	key, fixedIn := "legacyDateTime", 3.0
	switch {
	case !writtenBySpark(properties):
		return nil
	case s.meaning == int96:
		key, fixedIn = "legacyINT96", 3.1
	case s.natural != format.Date && s.natural != format.TimestampUTC:
		return nil
	}
	// The earliest releases state no version.
	release := properties[sparkPrefix+"version"]
	version, _ := strconv.ParseFloat(release[:min(len(release), len("3.1"))], 64)
	if _, marked := properties[sparkPrefix+key]; !marked && version >= fixedIn {
		return nil
	}
	// Releases before 3.2 state no zone. Spark then takes the reader's, which for Sheaf is UTC.
	c := &legacyCalendar{zone: strings.Clone(properties[sparkPrefix+"timeZone"])}
	c.isFixed = asUTC.MatchString(c.zone)
	if t, err := time.Parse("GMT-07:00", c.zone); err == nil {
		_, seconds := t.Zone()
		c.offset, c.isFixed = int64(seconds), true
	}
	return c
}

const sparkPrefix = "org.apache.spark."

func writtenBySpark(properties map[string]string) bool {
	for key := range properties {
		if strings.HasPrefix(key, sparkPrefix) {
			return true
		}
	}
	return false
}

// day returns the days from 1970 to the Gregorian date that is written as the legacy one is.
func (*legacyCalendar) day(days int64) int64 {
	const (
		firstGregorian = -141_427 // 15 October 1582
		julianEpoch    = -719_470 // 1 March of the Julian year 0; a leap day then ends its year
		fourYears      = 4*365 + 1
	)
	if days >= firstGregorian {
		return days
	}
	year := floorDiv(4*(days-julianEpoch)+3, fourYears)
	dayOfYear := days - julianEpoch - floorDiv(fourYears*year, 4)
	return time.Date(int(year), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

// instant is like day, for a time whose two parts have the same sign.
func (c *legacyCalendar) instant(seconds, nanos int64) (int64, error) {
	const year1900 = -2_208_988_800
	whole := seconds + floorDiv(nanos, 1e9)
	if whole >= year1900 {
		return seconds, nil
	}
	// Java's two calendars also differ on a place's offset before 1900, by an amount
	// that depends on the writer's copy of the time zone database.
	if !c.isFixed {
		return 0, unsupported("Spark wrote a time before 1900 in its legacy calendar and the zone %q, "+
			"which only Spark reads exactly; write the file again with spark.sql.parquet.datetimeRebaseModeInWrite "+
			"and int96RebaseModeInWrite set to CORRECTED", c.zone)
	}
	days := floorDiv(whole+c.offset, secondsPerDay)
	return seconds + (c.day(days)-days)*secondsPerDay, nil
}

// floorDiv divides by a positive number, rounding down.
func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
