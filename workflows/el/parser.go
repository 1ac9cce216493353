package el

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// precedence lists the binary operators from the loosest to the tightest.
var precedence = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"+="}, {"+", "-"}, {"*", "/", "%"}}

// parser is a recursive descent over one expression. After the first mistake it
// sees only the end, so that every rule returns without having to check.
type parser struct {
	text   string
	tokens []token
	next   int
	depth  int
	calls  []*call
	err    error
}

// parseExpression reads the expression that opens at start.
func parseExpression(text string, start int) (part, error) {
	tokens, err := tokenize(text, start+len("${"))
	if err != nil {
		written := text[start:]
		if end := strings.IndexByte(written, '}'); end >= 0 {
			written = written[:end+1]
		}
		return part{}, &Error{written, start, err}
	}
	p := parser{text: text, tokens: tokens}
	root := p.sequence()
	p.expect("}")
	expression := part{text[start:tokens[len(tokens)-1].end], start, root, p.calls}
	if p.err != nil {
		return part{}, expression.fail(p.err)
	}
	return expression, nil
}

func (p *parser) peek(ahead int) token {
	if p.err != nil || p.next+ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.next+ahead]
}

func (p *parser) sees(ahead int, symbol string) bool {
	t := p.peek(ahead)
	return t.kind == tokenSymbol && t.text == symbol
}

func (p *parser) take() token {
	t := p.peek(0)
	if t.kind != tokenEnd {
		p.next++
	}
	return t
}

func (p *parser) accept(symbol string) bool {
	ok := p.sees(0, symbol)
	if ok {
		p.next++
	}
	return ok
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(symbol)
	}
}

func (p *parser) name() string {
	if p.peek(0).kind != tokenName {
		p.unexpected("a name")
	}
	return p.take().text
}

func (p *parser) unexpected(wanted string) {
	t := p.peek(0)
	p.fail(fmt.Errorf("expected %s but found %s; correct the expression", wanted, abridge(p.text[t.start:t.end])))
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// since returns the text from the token at first through the last one taken.
func (p *parser) since(first int) span {
	if p.err != nil {
		return ""
	}
	return span(p.text[p.tokens[first].start:p.tokens[p.next-1].end])
}

// nested runs a rule that may recur.
func (p *parser) nested(rule func() node) node {
	if p.depth++; p.depth > MaxDepth {
		p.fail(errTooDeep)
		return nil
	}
	defer func() { p.depth-- }()
	return rule()
}

func (p *parser) sequence() node {
	first := p.next
	n := p.expression()
	for p.accept(";") {
		right := p.expression()
		n = &binary{p.since(first), ";", n, right}
	}
	return n
}

func (p *parser) expression() node {
	if p.seesLambda() {
		return p.nested(p.lambda)
	}
	return p.nested(p.choice)
}

func (p *parser) seesLambda() bool {
	if !p.sees(0, "(") {
		return p.peek(0).kind == tokenName && p.sees(1, "->")
	}
	i := 1
	for p.peek(i).kind == tokenName || p.sees(i, ",") {
		i++
	}
	return p.sees(i, ")") && p.sees(i+1, "->")
}

func (p *parser) lambda() node {
	first := p.next
	var params []string
	if p.accept("(") {
		p.commaList(")", func() { params = append(params, p.name()) })
	} else {
		params = []string{p.name()}
	}
	p.expect("->")
	body := p.expression()
	return &lambda{p.since(first), params, body}
}

func (p *parser) choice() node {
	first := p.next
	condition := p.binary(0)
	if !p.accept("?") {
		return condition
	}
	calls := len(p.calls)
	yes := p.nested(p.choice)
	if !p.sees(0, ":") && slices.ContainsFunc(p.calls[calls:], (*call).prefixed) {
		p.fail(errors.New(`the ":" of "? :" is missing; "a : f(x)" reads as a call of a:f, so write "(a) : f(x)"`))
	}
	p.expect(":")
	no := p.nested(p.choice)
	return &choice{p.since(first), condition, yes, no}
}

func (p *parser) binary(level int) node {
	if level == len(precedence) {
		return p.unary()
	}
	first := p.next
	n := p.binary(level + 1)
	for slices.Contains(precedence[level], p.peek(0).text) {
		operator := p.take().text
		right := p.binary(level + 1)
		n = &binary{p.since(first), operator, n, right}
	}
	return n
}

func (p *parser) unary() node {
	first := p.next
	operator := p.peek(0).text
	if p.accept("-") || p.accept("!") || p.accept("empty") {
		operand := p.nested(p.unary)
		return &unary{p.since(first), operator, operand}
	}
	return p.postfix()
}

func (p *parser) postfix() node {
	first := p.next
	n := p.primary()
	for {
		switch {
		case p.accept("."):
			key := textLiteral(p.name())
			n = &index{p.since(first), n, key}
		case p.accept("["):
			key := p.sequence()
			p.expect("]")
			n = &index{p.since(first), n, key}
		case p.accept("("):
			args := p.expressions(")")
			n = &application{p.since(first), n, args}
		default:
			return n
		}
	}
}

func (p *parser) primary() node {
	first := p.next
	switch {
	case p.peek(0).kind == tokenLiteral:
		value := p.take().value
		return &literal{p.since(first), value}
	case p.peek(0).kind == tokenName:
		return p.named()
	case p.accept("("):
		n := p.sequence()
		p.expect(")")
		return n
	case p.accept("["):
		items := p.expressions("]")
		return &collection{span: p.since(first), items: items}
	case p.accept("{"):
		return p.setOrMap(first)
	}
	p.unexpected("a value")
	return nil
}

// named reads a call or a variable.
func (p *parser) named() node {
	first := p.next
	t := p.take()
	name := t.text
	if p.sees(0, ":") && p.peek(1).kind == tokenName && p.sees(2, "(") {
		name += p.take().text + p.take().text
	}
	if !p.accept("(") {
		return &variable{p.since(first), p.text[t.start:]}
	}
	args := p.expressions(")")
	c := &call{p.since(first), name, args}
	p.calls = append(p.calls, c)
	return c
}

func (p *parser) setOrMap(first int) node {
	c := &collection{distinct: true}
	p.commaList("}", func() {
		n := p.expression()
		if len(c.keys) > 0 || len(c.items) == 0 && p.sees(0, ":") {
			p.expect(":")
			c.keys, n = append(c.keys, n), p.expression()
		}
		c.items = append(c.items, n)
	})
	c.span = p.since(first)
	return c
}

func (p *parser) expressions(closer string) []node {
	var nodes []node
	p.commaList(closer, func() { nodes = append(nodes, p.expression()) })
	return nodes
}

func (p *parser) commaList(closer string, item func()) {
	if p.accept(closer) {
		return
	}
	for more := true; more; more = p.accept(",") {
		item()
	}
	p.expect(closer)
}
