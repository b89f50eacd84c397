import { type Loose, type Mapping, toValue, type Value } from '@saltern/values';
import type { RenderEnvironment } from './environment.ts';
import { refuseEncodedTokens } from './provenance/encoded-tokens.ts';
import { trusted } from './provenance/provenance.ts';

/** What a user's renderer, external pillar or tops can see of the minion. */
export type TemplateTools = Pick<RenderEnvironment, 'functions' | 'grains' | 'pillar' | 'opts' | 'log' | 'seal'>;

type Answer = Loose | undefined | Promise<Loose | undefined>;

export interface RendererDefinition {
  /** Gets the file's text, or what the renderer before it made, and gives text or data. */
  render(input: Value, request: TemplateTools & RendererRequest): Answer;
}

interface RendererRequest {
  readonly path?: string;
  readonly saltenv: string;
  readonly sls?: string;
  /** Such as an include's `defaults`, or a reaction's `tag` and `data`. */
  readonly variables: Mapping;
  /** The words after its name in the pipe. */
  readonly options: readonly string[];
}

/** What the code gives may be made of a minion's words, so only the tokens that it was handed, or sealed, will open. */
export async function callOwnCode(
  label: string,
  environment: RenderEnvironment,
  call: (tools: TemplateTools) => Answer,
): Promise<Value> {
  const { functions, grains, pillar, opts, log, provenance } = environment;
  const seal = async (plaintext: string): Promise<string> => trusted(await environment.seal(plaintext), environment);
  const result = toValue(await call({ functions, grains, pillar, opts, log, seal }));
  if (provenance) refuseEncodedTokens(result, provenance.marks, label);
  return result;
}
