package calendar

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
)

// javaZones are the names that Java has beside those of the tz database, or gives another meaning.
//
//nolint:misspell // ECT is one of them.
var javaZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "Etc/GMT+5", "MST": "Etc/GMT+7", "HST": "Etc/GMT+10",
}

// zones holds each zone that has been read, so that thousands of schedules share its table.
var zones sync.Map

// LoadZone returns the zone with a Java id: a name of the tz database, one of Java's
// three-letter names, GMT+0800 or GMT+08:00.
func LoadZone(id string) (*time.Location, error) {
	if known, ok := zones.Load(id); ok {
		return known.(*time.Location), nil
	}
	if rest, ok := strings.CutPrefix(id, "GMT"); ok {
		if offset, ok := parseOffset(rest); ok {
			return time.FixedZone(id, offset), nil
		}
	}
	if isZoneName(id) {
		if zone, err := time.LoadLocation(cmp.Or(javaZones[id], id)); err == nil {
			zones.Store(id, zone)
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.60q is not a time zone; write a name such as America/Los_Angeles or UTC, or an offset such as GMT+08:00", id)
}

// isZoneName leaves out what only this machine would understand, such as Local and posix/UTC.
func isZoneName(id string) bool {
	return id != "" && 'A' <= id[0] && id[0] <= 'Z' && id != "Local" && id != "Factory" &&
		!strings.Contains(id, ".") && !strings.Contains(id, "//")
}
