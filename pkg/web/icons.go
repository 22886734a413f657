package web

const ring = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z"

// icons has outlines on a square of 24 units.
var icons = map[string]string{
	"alert":  "M12 4l9.5 16h-19zM12 10.5v4M12 17.2v.1",
	"arrow":  "M4 12h16M14 6l6 6l-6 6",
	"flag":   "M6 21V4h12.5L16 8.5l2.5 4.5H6",
	"back":   "M14.5 6l-6 6l6 6",
	"bolt":   "M13 3L5 13.5h6L10.5 21L19 10h-6z",
	"check":  "M5 12.5l4.5 4.5L19 7.5",
	"clock":  ring + "M12 7.5V12l3 2",
	"cross":  "M6.5 6.5l11 11M17.5 6.5l-11 11",
	"done":   ring + "M8 12.3l2.8 2.8L16 9.5",
	"edit":   "M4 20l1-4.5L16 4.5l3.5 3.5L8.5 19zM13.5 7l3.5 3.5",
	"inbox":  "M3.5 13.5L6 5h12l2.5 8.5V19h-17zM3.5 13.5h5l1 2.5h5l1-2.5h5",
	"info":   ring + "M12 11v5.5M12 7.7v.1",
	"next":   "M9.5 6l6 6l-6 6",
	"people": "M9 5a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 9 5zM3 19.5a6 5 0 0 1 12 0M15.5 5.3a3.2 3.2 0 0 1 0 5.8M18 15a5 5 0 0 1 3 4.5",
	"search": "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13zM15.3 15.3L20 20",
	"stop":   "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM8 12h8",
	"undo":   "M8.5 5L4 9.5L8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
}

var toneIcons = map[string]string{"": "info", "info": "info", "good": "done", "warn": "alert", "bad": "alert"}
