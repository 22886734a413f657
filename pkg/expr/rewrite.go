package expr

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// rewriteCalls points the operators at their exact versions. It reports whether the expression must be metered, which
// it need not if it takes only a pass over its input for each operator.
func rewriteCalls(tree *ast.AST) (metered bool) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		metered = metered || e.Kind() == ast.ComprehensionKind
		if e.Kind() != ast.CallKind {
			return
		}
		call := e.AsCall()
		name, args := call.FunctionName(), call.Args()
		switch {
		case call.IsMemberFunction() || name == "matches":
			metered = true
		case len(args) > 0 && strings.HasPrefix(args[0].AsIdent(), "@"):
			// The counter or list that a macro builds.
		case unary[name] != nil || comparisons[name] != nil || calculations[name] != nil:
			e.SetKindCase(factory.NewCall(e.ID(), exactPrefix+name, args...))
		}
	}))
	return metered
}

func arithmetic(e ast.Expr) bool {
	name, exact := strings.CutPrefix(e.AsCall().FunctionName(), exactPrefix)
	return exact && comparisons[name] == nil
}

var numberLiteral = regexp.MustCompile(`^-?\s*([\d.]+([eE][-+]?\d+)?)`)

// rewriteNumbers replaces each literal that the parser rounded with the digits in the source.
func rewriteNumbers(tree *ast.AST, source string) (err error) {
	factory, characters := ast.NewExprFactory(), []rune(source)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		rounded, ok := e.AsLiteral().(types.Double)
		if !ok {
			return
		}
		span, _ := tree.SourceInfo().GetOffsetRange(e.ID())
		var digits string
		if match := numberLiteral.FindStringSubmatch(string(characters[span.Start:])); match != nil {
			digits = match[1]
		}
		r := parseNumber(digits)
		if again, _ := strconv.ParseFloat(digits, 64); r == nil || again != math.Abs(float64(rounded)) {
			err = fmt.Errorf("the number at character %d cannot be kept exactly", span.Start+1)
			return
		}
		if math.Signbit(float64(rounded)) {
			r.Neg(r)
		}
		e.SetKindCase(factory.NewLiteral(e.ID(), number(r)))
	}))
	return err
}

// reads returns the longest chains of names, each from a variable down through its fields.
func reads(tree *ast.AST) [][]string {
	var chains [][]string
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		chain := []string{e.AsIdent()}
		for parent, ok := e.Parent(); ok && step(parent) != ""; parent, ok = parent.Parent() {
			chain = append(chain, step(parent))
		}
		if !slices.ContainsFunc(chains, func(known []string) bool { return slices.Equal(known, chain) }) {
			chains = append(chains, chain)
		}
	}
	return chains
}

// step returns the field or position that e names, as in x.a, x.?a, x["a"], x[0] and "a" in x, or else nothing.
func step(e ast.Expr) string {
	var key ref.Val
	switch call := e.AsCall(); {
	case e.Kind() == ast.SelectKind:
		return e.AsSelect().FieldName()
	case slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()):
		key = call.Args()[1].AsLiteral()
	case call.FunctionName() == operators.In:
		key = call.Args()[0].AsLiteral()
	}
	if key == nil {
		return ""
	}
	return fmt.Sprint(key.Value())
}
