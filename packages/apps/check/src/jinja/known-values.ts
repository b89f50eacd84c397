import type { Jinja } from '@saltern/template';
import { isTruthy, type Value } from '@saltern/values';

export interface Macro {
  readonly shape: Jinja.MacroShape;
  readonly scope: Scope;
  readonly origin: { readonly file: string; readonly path: string; readonly text: string };
}

/** What a name stands for on every minion. A name that is absent may stand for anything. */
export type Known = { readonly value: Value } | { readonly macro: Macro } | { readonly module: Scope };
export type Scope = Map<string, Known>;

function methodResult({ callee, args }: Jinja.Call, scope: Scope): Value | undefined {
  if (callee.kind !== 'attribute' || args.keywords.length > 0 || args.spread) return undefined;
  const owner = constantOf(callee.owner, scope);
  const [first, second, ...more] = args.positional.map((argument) => constantOf(argument, scope) ?? null);
  if (typeof owner !== 'string' || typeof first !== 'string' || first === '' || more.length > 0) return undefined;
  if (callee.name === 'split' && second === undefined) return owner.split(first);
  return callee.name === 'replace' && typeof second === 'string' ? owner.split(first).join(second) : undefined;
}

const LONGEST_TEXT = 4096;

function joined(parts: readonly Jinja.Expression[], scope: Scope): string | undefined {
  const values = parts.map((part) => constantOf(part, scope));
  const text = values.every((value) => typeof value === 'string') ? values.join('') : undefined;
  return text !== undefined && text.length <= LONGEST_TEXT ? text : undefined;
}

/** Just enough of Jinja for the names that formulas build from `tpldir`. Nothing that could be changed in place is known. */
export function constantOf(expression: Jinja.Expression, scope: Scope): Value | undefined {
  switch (expression.kind) {
    case 'constant':
      return expression.value;
    case 'name': {
      const known = scope.get(expression.name);
      return known && 'value' in known ? known.value : undefined;
    }
    case 'concat':
      return joined(expression.items, scope);
    case 'arithmetic':
      return expression.operator === '+' ? joined([expression.left, expression.right], scope) : undefined;
    case 'call':
      return methodResult(expression, scope);
    case 'item': {
      const [owner, key] = [constantOf(expression.owner, scope), constantOf(expression.key, scope)];
      return Array.isArray(owner) && typeof key === 'number' ? owner.at(key) : undefined;
    }
    case 'not': {
      const operand = constantOf(expression.operand, scope);
      return operand === undefined ? undefined : !isTruthy(operand);
    }
    default:
      return undefined;
  }
}

export function knownOf(expression: Jinja.Expression, scope: Scope): Known | undefined {
  if (expression.kind === 'name') return scope.get(expression.name);
  const owner = expression.kind === 'attribute' ? knownOf(expression.owner, scope) : undefined;
  if (owner && 'module' in owner && expression.kind === 'attribute') return owner.module.get(expression.name);
  const value = constantOf(expression, scope);
  return value === undefined || Array.isArray(value) ? undefined : { value };
}

export function bind(scope: Scope, name: string, known: Known | undefined): void {
  if (known) scope.set(name, known);
  else scope.delete(name);
}
