import type { Value } from '@saltern/values';

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';
export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly keywords: readonly (readonly [name: string, value: Expression])[];
  readonly spread?: Expression;
  readonly spreadKeywords?: Expression;
}

/** A filter or a test with its arguments. */
export interface Application {
  readonly name: string;
  readonly args: Arguments;
}

export interface Call {
  readonly kind: 'call';
  readonly callee: Expression;
  readonly args: Arguments;
}

export type Expression =
  | { readonly kind: 'constant'; readonly value: Value }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'list' | 'tuple' | 'concat'; readonly items: readonly Expression[] }
  /** Keys and values alternate. */
  | { readonly kind: 'dict'; readonly items: readonly Expression[] }
  | { readonly kind: 'attribute'; readonly owner: Expression; readonly name: string }
  | { readonly kind: 'item'; readonly owner: Expression; readonly key: Expression }
  /** The owner, start, stop and step. */
  | { readonly kind: 'slice'; readonly items: readonly Expression[] }
  | Call
  | ({ readonly kind: 'filter' | 'test'; readonly operand: Expression } & Application)
  | { readonly kind: 'not' | 'negate' | 'plus'; readonly operand: Expression }
  | { readonly kind: 'and' | 'or'; readonly left: Expression; readonly right: Expression }
  | {
      readonly kind: 'arithmetic';
      readonly operator: ArithmeticOperator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | {
      readonly kind: 'compare';
      readonly first: Expression;
      readonly links: readonly (readonly [ComparisonOperator, Expression])[];
    }
  | { readonly kind: 'choice'; readonly test: Expression; readonly yes: Expression; readonly no?: Expression };

export type Target =
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'member'; readonly name: string; readonly attribute: string }
  | { readonly kind: 'unpack'; readonly targets: readonly Target[] };

export type Body = readonly Statement[];

export interface MacroShape {
  readonly line: number;
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback?: Expression }[];
  readonly body: Body;
  /** A macro accepts extra arguments, and a caller, only if its body mentions them. */
  readonly takes: { readonly varargs: boolean; readonly kwargs: boolean; readonly caller: boolean };
}

export type DataFormat = 'yaml' | 'json' | 'text';

export interface ForLoop {
  readonly kind: 'for';
  readonly line: number;
  readonly target: Target;
  readonly items: Expression;
  readonly condition?: Expression;
  readonly recursive: boolean;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Block {
  readonly kind: 'block';
  readonly line: number;
  readonly name: string;
  readonly scoped: boolean;
  readonly required: boolean;
  readonly body: Body;
}

export interface Branch {
  readonly line: number;
  readonly test: Expression;
  readonly body: Body;
}

export interface TemplateUse {
  readonly template: Expression;
  readonly withContext: boolean;
}

export type Statement = { readonly line: number } & (
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'print' | 'do'; readonly value: Expression }
  | { readonly kind: 'if'; readonly branches: readonly Branch[]; readonly otherwise: Body }
  | ForLoop
  | { readonly kind: 'break' | 'continue' }
  | { readonly kind: 'set'; readonly target: Target; readonly value: Expression }
  | { readonly kind: 'capture'; readonly target: Target; readonly filters: readonly Application[]; readonly body: Body }
  | { readonly kind: 'filter'; readonly filters: readonly Application[]; readonly body: Body }
  | {
      readonly kind: 'with';
      readonly targets: readonly Target[];
      readonly values: readonly Expression[];
      readonly body: Body;
    }
  | { readonly kind: 'autoescape'; readonly enabled: Expression; readonly body: Body }
  | { readonly kind: 'profile'; readonly label: Expression; readonly body: Body }
  | { readonly kind: 'macro'; readonly macro: MacroShape }
  | { readonly kind: 'call'; readonly call: Call; readonly caller: MacroShape }
  | Block
  | { readonly kind: 'extends'; readonly template: Expression }
  | ({ readonly kind: 'include'; readonly ignoreMissing: boolean } & TemplateUse)
  | ({ readonly kind: 'import'; readonly alias: string; readonly format?: DataFormat } & TemplateUse)
  | ({ readonly kind: 'from'; readonly names: readonly (readonly [name: string, alias: string])[] } & TemplateUse)
);

/** A filter or test that must exist for the template to compile: one that no condition guards. */
export interface Requirement {
  readonly kind: 'filter' | 'test';
  readonly name: string;
  readonly line: number;
}

export interface Program {
  readonly body: Body;
  readonly blocks: ReadonlyMap<string, Block>;
  /** Every variable that it reads. */
  readonly names: ReadonlySet<string>;
  readonly requirements: readonly Requirement[];
  readonly usesFilterOrTest: boolean;
}
