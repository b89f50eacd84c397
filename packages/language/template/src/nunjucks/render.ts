import { posix } from 'node:path';
import {
  clone,
  describeError,
  equals,
  type Mapping,
  messageOf,
  type Place,
  UserError,
  type Value,
} from '@saltern/values';
import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { callForTemplate } from '../jinja/runtime/function-call.ts';
import { standardVariables } from '../jinja/runtime/variables.ts';
import type { Item } from '../jinja/values/item.ts';
import { refuseEncodedTokens } from '../provenance/encoded-tokens.ts';
import { mask, type Origin } from '../provenance/masks.ts';
import { sourceOf, trusted } from '../provenance/provenance.ts';
import { RenderError } from '../render-error.ts';
import { type Compiled, compileNunjucks, nunjucksError } from './compile.ts';
import { type Answers, Pass, type Piece } from './pass.ts';

export { compileNunjucks };

/** Each costs a pass. */
const MOST_WAITS = 1000;

const NO_ANSWER_YET = new Error('The template must wait');

/**
 * Functions and files come asynchronously, and the library cannot wait for them in a macro, or in a loop with an
 * include. So a pass ends at the first answer that is missing, and the next begins anew with the answers so far.
 */
class RecordedAnswers implements Answers {
  readonly files = new Map<string, Compiled | undefined>();
  /** Gets the answer at which the last pass ended. */
  wanted?: () => Promise<unknown>;
  private readonly calls: { readonly asked: Value; readonly result: Value }[] = [];

  constructor(
    private readonly request: RenderRequest,
    private readonly environment: RenderEnvironment,
  ) {}

  call(index: number, name: string, args: Value[], kwargs: Mapping): Value {
    const asked = [name, args, kwargs];
    const known = this.calls[index];
    if (!known)
      return this.waitFor(async () =>
        this.calls.push({ asked, result: await this.run(name, clone([...args, kwargs])) }),
      );
    if (equals(known.asked, asked)) return known.result;
    throw new UserError('which functions are called, and with what, must not depend on the filter random');
  }

  file(name: string, parent = ''): Compiled | undefined {
    const path = /^\.\.?\//.test(name) ? posix.join(posix.dirname(parent), name) : name.replace(/^salt:\/\//, '');
    if (this.files.has(path)) return this.files.get(path);
    return this.waitFor(async () => {
      const { request, environment } = this;
      const source = await environment.readTemplate(path, request.saltenv);
      const compile = (text: string): Compiled => compileNunjucks(trusted(text, environment), path, request.path ?? '');
      this.files.set(path, source === undefined ? undefined : compile(source));
    });
  }

  private waitFor(fetch: () => Promise<unknown>): never {
    this.wanted = fetch;
    throw NO_ANSWER_YET;
  }

  /** Slots, tokens and other machines' words are treated as in a call from Jinja. The last input is the keywords. */
  private async run(name: string, inputs: Value[]): Promise<Value> {
    const { environment } = this;
    const { functions, provenance } = environment;
    const call = async (given: readonly Item[]): Promise<Value> => {
      const result = await functions.call(name, given.slice(0, -1) as Value[], given.at(-1) as Mapping);
      if (provenance) refuseEncodedTokens(result, provenance.marks, name);
      return result;
    };
    const caller = { environment, masks: provenance?.masks, operate: () => call(inputs) };
    return clone((await callForTemplate(name, inputs, call, caller)) as Value);
  }
}

function placesByLine(pieces: readonly Piece[]): (Place | undefined)[] {
  const places: (Place | undefined)[] = [];
  let first = 0;
  for (const { text, place, isVerbatim } of pieces) {
    const lines = text.split('\n');
    for (const [offset, line] of lines.entries()) {
      // The blanks that a line begins with may come from before a tag.
      if (line.trim()) places[first + offset] ??= isVerbatim ? { ...place, line: (place.line ?? 1) + offset } : place;
    }
    first += lines.length - 1;
  }
  return places;
}

/** The library wraps an error anew in each template that it passes through. */
function causeOf(error: unknown): unknown {
  const isWrapper = error instanceof Error && error.name === 'Template render error' && error.cause;
  return isWrapper ? causeOf(error.cause) : error;
}

async function render(
  request: RenderRequest,
  environment: RenderEnvironment,
  isDocument: boolean,
): Promise<RenderedText> {
  const { source, path } = request;
  const { provenance, beforeOwnCode } = environment;
  if (!beforeOwnCode) throw new RenderError("The renderer 'nunjucks' is not available here", { place: { file: path } });
  beforeOwnCode();
  const root = compileNunjucks(source, path);
  const variables = standardVariables(request, environment, false) as Mapping;
  for (const name of ['salt', '__salt__']) variables.delete(name);
  const answers = new RecordedAnswers(request, environment);
  // What becomes of a text cannot be followed through the library. Once one is foreign, all that are computed may be.
  let computed: Origin | undefined = isDocument && provenance ? 'local' : undefined;

  for (let waits = 0; ; waits++) {
    const pass: Pass = new Pass({ variables, answers, provenance, computed });
    let text: string;
    try {
      try {
        text = pass.templateOf(root).render({});
      } catch (error) {
        const { wanted } = answers;
        answers.wanted = undefined;
        if (!wanted) throw causeOf(error);
        if (waits >= MOST_WAITS) throw new UserError(`it needs more than ${MOST_WAITS} function calls and files`);
        await wanted();
        continue;
      }
    } catch (error) {
      if (error instanceof RenderError) throw error;
      const message = error instanceof UserError ? describeError(error) : messageOf(error);
      throw nunjucksError('error', message, { file: path, ...pass.place }, path);
    }
    if (computed === 'local' && pass.hasReadForeignText) {
      computed = 'foreign';
      continue;
    }
    if (provenance) refuseEncodedTokens(text, provenance.marks, path ?? 'The template');
    const { pieces } = pass;
    let places: (Place | undefined)[] | undefined;
    const isAccountedFor = pieces.map((piece) => piece.text).join('') === text;
    const masked = isAccountedFor ? pieces.map((piece) => piece.masked).join('') : computed && mask(text, computed);
    return {
      text,
      masked: masked === text ? undefined : masked,
      placeOfLine(line) {
        places ??= isAccountedFor ? placesByLine(pieces) : [];
        return places[line - 1];
      },
      mentions: (name) => [root, ...answers.files.values()].some((file) => file?.names.has(name)),
      isConstant: () => false,
    };
  }
}

/** For text that is final, such as a file's contents. */
export const renderNunjucks = (request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> =>
  render({ ...request, source: sourceOf(request, environment) }, environment, false);

/** For text that a parser will read, so that what data wrote in it is followed. The source is marked already. */
export const renderNunjucksDocument = (request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> =>
  render(request, environment, true);
