import { clone, isMapping, type Mapping, UserError, type Value } from '@saltern/data';
import { type RenderEnvironment, type RenderedData, renderData, renderJinja } from '@saltern/template';
import type { ReactorFile } from './files.ts';

const LINE_BREAK = /[\n\r]/g;

/** After a line break, it has what could be a key or an item of YAML. */
function couldAddYaml(text: string): boolean {
  const at = text.search(LINE_BREAK);
  return at >= 0 && /[:-]/.test(text.slice(at));
}

/** The texts in some data that would add lines to a file into which they were written as they are. */
function textsOfSeveralLines(data: Value): string[] {
  if (typeof data === 'string') return [data.trim(), data.trimEnd()].filter(couldAddYaml);
  const inner = isMapping(data) ? [...data].flat() : data;
  return Array.isArray(inner) ? inner.flatMap(textsOfSeveralLines) : [];
}

/** Where one of them stands in a text. A rendered file has few line breaks, so only those are looked at. */
function findAny(hazards: readonly string[], text: string): number | undefined {
  const breaks = [...text.matchAll(LINE_BREAK)].map(({ index }) => index);
  for (const hazard of new Set(hazards)) {
    const offset = hazard.search(LINE_BREAK);
    const at = breaks.find((index) => index >= offset && text.startsWith(hazard, index - offset));
    if (at !== undefined) return at;
  }
  return undefined;
}

/** Two environments, of which the second gives again what the functions of the first returned, and calls none. */
function withReplay(environment: RenderEnvironment): [RenderEnvironment, RenderEnvironment] {
  const { functions } = environment;
  const answers: Value[] = [];
  const record: typeof functions.call = async (...call) => {
    const answer = await functions.call(...call);
    answers.push(clone(answer));
    return answer;
  };
  const replay = async (): Promise<Value> => answers.shift() ?? null;
  return [
    { ...environment, functions: { ...functions, call: record } },
    { ...environment, functions: { ...functions, call: replay } },
  ];
}

/**
 * An event's data is only ever a variable, so nothing in it is run as Jinja. What a template prints is read as YAML,
 * though, where a sender's line break could begin a reaction of the sender's own: such a render is refused.
 */
export async function renderReactorFile(
  file: ReactorFile,
  event: { readonly tag: string; readonly data: Value },
  environment: RenderEnvironment,
): Promise<RenderedData> {
  const source = await file.read();
  if (source === undefined) throw new UserError('There is no such file');
  // A template may change its variables, and the next file must not see that.
  const request = () => {
    const variables: Mapping = new Map<Value, Value>([['tag', event.tag]]).set('data', clone(event.data));
    return { source, path: file.path, saltenv: file.saltenv, variables };
  };
  const hazards = textsOfSeveralLines(event.data);
  const usesJinja = /jinja/.test(/^\ufeff?#!(.*)/.exec(source)?.[1] ?? environment.settings.renderer);
  if (hazards.length === 0 || !usesJinja) return renderData(request(), environment);

  const [first, again] = withReplay(environment);
  const { text, placeOfLine } = await renderJinja(request(), first);
  const at = findAny(hazards, text);
  if (at === undefined) return renderData(request(), again);
  throw new UserError(
    "Text of several lines from the event's data is printed here as it is, so it would be read as YAML",
    {
      place: placeOfLine(text.slice(0, at).split('\n').length),
      hint: 'Print it through the filter json.',
    },
  );
}
