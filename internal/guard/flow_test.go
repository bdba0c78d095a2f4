package guard

import (
	"go/ast"
	"go/token"
	"slices"
)

// formatFlow follows a string through one package, to learn whether it becomes the
// format of a call to package option. It goes by names and not by types, so it may
// pass a string that does not.
type formatFlow struct {
	parent    map[ast.Node]ast.Node
	uses      map[string][]*ast.Ident
	functions map[string][]ast.Node // declarations, and literals that are assigned to a name
	selectors []ast.Node
}

func newFormatFlow(p goPackage) *formatFlow {
	f := &formatFlow{
		parent: map[ast.Node]ast.Node{}, uses: map[string][]*ast.Ident{}, functions: map[string][]ast.Node{},
	}
	for _, file := range p.files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if len(stack) > 0 {
				f.parent[n] = stack[len(stack)-1]
			}
			switch n := n.(type) {
			case *ast.Ident:
				f.uses[n.Name] = append(f.uses[n.Name], n)
			case *ast.SelectorExpr:
				f.selectors = append(f.selectors, n)
			case *ast.FuncDecl:
				f.functions[n.Name.Name] = append(f.functions[n.Name.Name], n)
			case *ast.FuncLit:
				if assign, ok := f.parent[n].(*ast.AssignStmt); ok {
					f.functions[lastName(assign.Lhs[0])] = append(f.functions[lastName(assign.Lhs[0])], n)
				}
			}
			return true
		})
	}
	return f
}

// lastName returns x for x and for a.b.x.
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// enclosing returns the declared function that n is in, or nil.
func (f *formatFlow) enclosing(n ast.Node) ast.Node {
	for ; n != nil; n = f.parent[n] {
		if _, ok := n.(*ast.FuncDecl); ok {
			return n
		}
	}
	return nil
}

// anyUse reports whether a use of name reaches a format. If scope is not nil, the use must be in it.
func (f *formatFlow) anyUse(name string, scope ast.Node, seen map[ast.Node]bool) bool {
	return slices.ContainsFunc(f.uses[name], func(id *ast.Ident) bool {
		return (scope == nil || scope.Pos() <= id.Pos() && id.End() <= scope.End()) && f.reaches(id, seen)
	})
}

// reaches reports whether the value of the expression n goes on to be a format.
func (f *formatFlow) reaches(n ast.Node, seen map[ast.Node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	is := func(e ast.Expr) bool { return e == n }
	switch parent := f.parent[n].(type) {
	case *ast.ParenExpr, *ast.IndexExpr:
		return f.reaches(parent, seen)
	case *ast.SelectorExpr:
		return is(parent.Sel) && f.reaches(parent, seen)
	case *ast.BinaryExpr:
		_, isLiteral := n.(*ast.BasicLit) // One that is only compared is never printed.
		return parent.Op == token.ADD && f.reaches(parent, seen) || parent.Op != token.ADD && isLiteral
	case *ast.ValueSpec:
		i := slices.IndexFunc(parent.Values, is)
		return i >= 0 && f.anyUse(parent.Names[i].Name, f.enclosing(n), seen)
	case *ast.AssignStmt:
		i, targets := slices.IndexFunc(parent.Rhs, is), parent.Lhs
		if i >= 0 && len(parent.Rhs) > 1 { // Otherwise n may be a call with several results.
			targets = targets[i : i+1]
		}
		return i >= 0 && slices.ContainsFunc(targets, func(target ast.Expr) bool {
			if field, ok := target.(*ast.SelectorExpr); ok {
				return f.anyUse(field.Sel.Name, nil, seen)
			}
			return f.anyUse(lastName(target), f.enclosing(n), seen)
		})
	case *ast.KeyValueExpr:
		return is(parent.Value) && f.anyUse(lastName(parent.Key), nil, seen)
	case *ast.CompositeLit: // It is some field of a struct.
		return slices.ContainsFunc(f.selectors, func(field ast.Node) bool { return f.reaches(field, seen) })
	case *ast.ReturnStmt:
		function, ok := f.enclosing(n).(*ast.FuncDecl)
		return ok && f.anyUse(function.Name.Name, nil, seen)
	case *ast.CallExpr:
		if is(parent.Fun) { // n returns the string.
			return f.reaches(parent, seen)
		}
		return f.argumentReaches(parent, slices.IndexFunc(parent.Args, is), seen)
	}
	return false
}

func (f *formatFlow) argumentReaches(call *ast.CallExpr, i int, seen map[ast.Node]bool) bool {
	if s, ok := call.Fun.(*ast.SelectorExpr); ok && lastName(s.X) == "option" {
		return i == 0 && f.enclosing(call) != nil // A package's variables are set before option.AsFlags is.
	}
	return slices.ContainsFunc(f.functions[lastName(call.Fun)], func(function ast.Node) bool {
		for n := range ast.Preorder(function) {
			if signature, ok := n.(*ast.FuncType); ok {
				params := fieldNames(signature.Params)
				return i < len(params) && f.anyUse(params[i], function, seen)
			}
		}
		return false
	})
}
