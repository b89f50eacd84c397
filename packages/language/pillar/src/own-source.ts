import { callOwnCode, type TemplateTools } from '@saltern/template';
import { clone, isMapping, type Loose, type Mapping, UserError, type Value } from '@saltern/values';
import { type Compile, renderFailure } from './input.ts';

/** `pillar` is a copy: of what earlier sources gave, or for tops of the whole. */
export interface SourceRequest extends TemplateTools {
  readonly id: string;
  /** What follows its name in the config. */
  readonly options: Value;
  readonly saltenv?: string;
  readonly pillarenv?: string;
}

type Answer = Loose | undefined | Promise<Loose | undefined>;

export interface ExternalPillarDefinition {
  /** Gives a mapping. */
  compile(request: SourceRequest): Answer;
}

export interface TopsDefinition {
  /** Gives a list of SLS names for each environment. */
  match(request: SourceRequest): Answer;
}

/** Asks a user's source. Its errors may hold what is not meant for the minion, as those of a pillar file may. */
export async function askOwnSource(
  label: string,
  ask: (request: SourceRequest) => Answer,
  compile: Compile,
  options: Value,
  pillar: Mapping,
): Promise<Mapping> {
  const { id, saltenv, pillarenv } = compile;
  const environment = compile.environmentFor(clone(pillar), compile.files);
  try {
    const answer = await callOwnCode(label, environment, (tools) =>
      ask({ ...tools, id, saltenv, pillarenv, options: clone(options) }),
    );
    if (isMapping(answer)) return clone(answer);
    throw new UserError('It must return an object, and for no data an empty one');
  } catch (error) {
    throw error instanceof UserError ? new UserError(renderFailure(compile, label, error)) : error;
  }
}
