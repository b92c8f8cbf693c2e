package bytecode

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// ItemKind is the type of an Item.
type ItemKind uint8

// The kinds of item.
const (
	ItemNil ItemKind = iota
	ItemFalse
	ItemTrue
	ItemNumber
	ItemString
)

// Item is a key or value in a template. The zero Item is nil.
type Item struct {
	Kind   ItemKind
	Number float64
	String string
}

// Entry is a key of a template and its value.
type Entry struct{ Key, Value Item }

// Template reads the constant part of a table constructor, which TDUP copies.
//
// First come the items for the keys from 0 up, of which those that code stores later are nil. Then come the other
// entries in source order, each as a key and a value. A string key whose value code stores later has a nil value.
type Template struct {
	ArraySize      int // at least Items
	Items, Entries int
	rest           decoder
}

// Template starts reading a template.
func (c *Constant) Template() Template {
	d := decoder{data: c.String}
	items, entries := d.count(), d.count()
	return Template{ArraySize: int(c.arraySize), Items: items, Entries: entries, rest: d}
}

// Next returns the next item, key or value.
func (t *Template) Next() Item { return t.rest.item() }

// AppendTemplate starts the encoding of a template. AppendKey and AppendValue continue it.
func AppendTemplate(to []byte, items, entries int) []byte {
	return encoder(to).count(items).count(entries)
}

// AppendKey appends the key of an entry.
func AppendKey(to []byte, key Item) []byte {
	switch e := encoder(to); key.Kind {
	case ItemString:
		return e.text(tagString, key.String)
	case ItemNumber:
		return e.count(tagNumber).halves(math.Float64bits(key.Number))
	default:
		return e.count(int(key.Kind))
	}
}

// AppendValue appends an item or the value of an entry. LuaJIT writes only these in the integer form.
func AppendValue(to []byte, value Item) []byte {
	if i, ok := asInt32(value.Number); ok && value.Kind == ItemNumber {
		return encoder(to).count(tagInteger).count(int(i))
	}
	return AppendKey(to, value)
}

// TemplateConstant returns the constant for an encoded template.
func TemplateConstant(encoded string, arraySize int) Constant {
	return Constant{Kind: ConstantTemplate, String: encoded, arraySize: uint32(arraySize)}
}

func (d *decoder) item() Item {
	switch tag := d.count(); {
	case tag >= tagString:
		return Item{Kind: ItemString, String: d.take(tag - tagString)}
	case tag == tagInteger:
		return Item{Kind: ItemNumber, Number: float64(int32(d.count()))}
	case tag == tagNumber:
		return Item{Kind: ItemNumber, Number: d.double(d.halves())}
	default:
		return Item{Kind: ItemKind(tag)}
	}
}

// template checks a template and leaves it encoded. Of equal keys the last one wins, as in LuaJIT.
func (d *decoder) template() Constant {
	start := d.at
	items, entries := d.length(), d.length()
	for range items {
		d.item()
	}
	for range entries {
		d.require(d.item().Kind != ItemNil)
		d.item()
	}
	return TemplateConstant(d.data[start:d.at], items)
}

// sortedTemplate appends a template with its keys in order.
func (e encoder) sortedTemplate(t Template) encoder {
	e = AppendTemplate(e, t.Items, t.Entries)
	for range t.Items {
		e = AppendValue(e, t.Next())
	}
	entries := make([]Entry, t.Entries)
	for i := range entries {
		entries[i] = Entry{Key: t.Next(), Value: t.Next()}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return compareKeys(a.Key, b.Key) })
	for _, entry := range entries {
		e = AppendValue(AppendKey(e, entry.Key), entry.Value)
	}
	return e
}

// compareKeys orders numbers by their bits, then strings, then true and false.
func compareKeys(a, b Item) int {
	rank := [...]int{ItemNumber: 0, ItemString: 1, ItemTrue: 2, ItemFalse: 3}
	return cmp.Or(
		cmp.Compare(rank[a.Kind], rank[b.Kind]),
		cmp.Compare(math.Float64bits(a.Number), math.Float64bits(b.Number)),
		strings.Compare(a.String, b.String))
}
