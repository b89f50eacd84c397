import type { TextPlace } from '@saltern/values';
import { UserError } from '@saltern/values';

/** Salt words a fault within one token differently from a fault in how the tokens fit together. */
export type YamlFaultKind = 'token' | 'structure';

interface YamlErrorDetails {
  readonly kind: YamlFaultKind;
  readonly place: TextPlace;
  /** What was being read, and where it began: "while parsing a block mapping". */
  readonly context?: { readonly phrase: string; readonly place: TextPlace };
  readonly hint?: string;
}

/** Its message is the phrase by which Salt's users know the fault. */
export class YamlError extends UserError {
  declare readonly place: TextPlace;
  readonly kind: YamlFaultKind;
  readonly context: YamlErrorDetails['context'];

  constructor(problem: string, { kind, place, context, hint }: YamlErrorDetails) {
    super(problem, { place, hint });
    this.kind = kind;
    this.context = context;
  }
}
