package prepare

import "fmt"

// Block is a list of operations in document order.
type Block []Op

// Op is one operation: a [Delete], [Mkdir], [Copy], [Move], [Chmod], [Chgrp],
// [Touchz] or [Setrep]. Its values are evaluated but not yet checked; that is
// the work of the group which claims it.
type Op interface {
	// Kind is the name of the operation's element.
	Kind() Kind
	// Subject is the path that the operation works on; for a copy or a move,
	// the source. Its scheme decides which group claims the operation.
	Subject() Text
	// attributes lists the element's attributes, for the XML form.
	attributes() []attribute
}

// Kind names an operation.
type Kind string

// The kinds of operation. A <prepare> element may hold the first three.
const (
	KindDelete Kind = "delete"
	KindMkdir  Kind = "mkdir"
	KindCopy   Kind = "copy"
	KindMove   Kind = "move"
	KindChmod  Kind = "chmod"
	KindChgrp  Kind = "chgrp"
	KindTouchz Kind = "touchz"
	KindSetrep Kind = "setrep"
)

// Delete removes everything that Path matches, with all that is below it.
type Delete struct {
	Path  Text
	Trash TrashChoice
}

// TrashChoice is what a delete's skip-trash attribute says.
type TrashChoice string

// The values of the skip-trash attribute.
const (
	TrashBySetting TrashChoice = ""
	SkipTrash      TrashChoice = "true"
	UseTrash       TrashChoice = "false"
)

// Mkdir makes a folder and its parents, or adds a partition.
type Mkdir struct{ Path Text }

// Copy makes Target a copy of Source.
type Copy struct {
	Source, Target Text
	// Overwrite allows replacing a file that differs from its source.
	Overwrite bool
}

// Move renames what Source matches, within one file system.
type Move struct{ Source, Target Text }

// Chmod sets permissions, given as "750" or "-rwxr-x---".
type Chmod struct {
	Path        Text
	Permissions string
	Depth       Depth
}

// Chgrp sets the group.
type Chgrp struct {
	Path  Text
	Group string
	Depth Depth
}

// Depth says how far below a folder a chmod or chgrp reaches.
type Depth int

// The depths. Oozie's default is a folder and its direct children.
const (
	Children Depth = iota
	Itself
	Recursive
)

// Touchz makes an empty file, or renews the time of one.
type Touchz struct{ Path Text }

// Setrep sets a file's replication factor.
type Setrep struct {
	Path   Text
	Factor string
}

func (Delete) Kind() Kind { return KindDelete }
func (Mkdir) Kind() Kind  { return KindMkdir }
func (Copy) Kind() Kind   { return KindCopy }
func (Move) Kind() Kind   { return KindMove }
func (Chmod) Kind() Kind  { return KindChmod }
func (Chgrp) Kind() Kind  { return KindChgrp }
func (Touchz) Kind() Kind { return KindTouchz }
func (Setrep) Kind() Kind { return KindSetrep }

func (o Delete) Subject() Text { return o.Path }
func (o Mkdir) Subject() Text  { return o.Path }
func (o Copy) Subject() Text   { return o.Source }
func (o Move) Subject() Text   { return o.Source }
func (o Chmod) Subject() Text  { return o.Path }
func (o Chgrp) Subject() Text  { return o.Path }
func (o Touchz) Subject() Text { return o.Path }
func (o Setrep) Subject() Text { return o.Path }

// Destination returns the target of a copy or a move.
func Destination(op Op) (target Text, ok bool) {
	switch op := op.(type) {
	case Copy:
		return op.Target, true
	case Move:
		return op.Target, true
	}
	return Text{}, false
}

// Describe names an operation in a message: "move /a to /b".
func Describe(op Op) string {
	if target, ok := Destination(op); ok {
		return fmt.Sprintf("%s %s to %s", op.Kind(), op.Subject(), target)
	}
	return fmt.Sprintf("%s %s", op.Kind(), op.Subject())
}

// Copies reports whether the block copies, which is work for a launcher.
func (b Block) Copies() bool {
	for _, op := range b {
		if op.Kind() == KindCopy {
			return true
		}
	}
	return false
}
