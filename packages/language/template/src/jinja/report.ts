import { LINE_MARK, UserError } from '@saltern/values';
import { RenderError } from '../render-error.ts';
import { Fault, OPENING } from './faults.ts';
import type { Render } from './runtime/render.ts';
import type { Template } from './template.ts';

const CONTEXT_LINES = 5;
const LONGEST_LINE = 500;
const MOST_CALLERS = 5;

/** The lines around a fault, as Salt shows them. */
function excerpt({ source }: Template, line: number): string {
  const lines = source.replace(/\n$/, '').split('\n', line + CONTEXT_LINES + 1);
  const first = Math.max(0, line - 1 - CONTEXT_LINES);
  const shown = lines.slice(first, line + CONTEXT_LINES).map((text, index) => {
    const short = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}[...]` : text;
    return first + index + 1 === line ? short + LINE_MARK : short;
  });
  return [
    '---',
    ...(first > 0 ? ['[...]'] : []),
    ...shown,
    ...(lines.length > line + CONTEXT_LINES ? ['[...]'] : []),
    '---',
  ].join('\n');
}

/** V8 reports a full stack, and text or a list beyond its own limits, with a `RangeError`. */
function asUserError(error: unknown): unknown {
  if (!(error instanceof RangeError)) return error;
  const reason = error.message.includes('call stack')
    ? 'maximum recursion depth exceeded'
    : `a value is too large (${error.message})`;
  return new UserError(reason, { cause: error });
}

/** Gives a user's fault Salt's wording and its place. Anything else is a bug, and stays as it is. */
export function toRenderError(thrown: unknown, main: Template, render: Render | undefined): unknown {
  const error = asUserError(thrown);
  if (!(error instanceof UserError) || error instanceof RenderError) return error;
  const template = render?.template ?? main;
  const line = (error instanceof Fault ? error.place?.line : undefined) ?? render?.line;
  const cause = OPENING[error instanceof Fault ? error.kind : 'other'] + error.message;
  const parts = [cause];
  if (line !== undefined && template === main)
    parts.splice(0, 1, `${cause}; line ${line}`, '', excerpt(template, line));
  else if (template !== main) {
    const callers = (render?.callers ?? []).map(
      (caller) => `Reached from ${caller.template.path ?? 'the template'}, line ${caller.line}`,
    );
    parts.push(
      `${template.path}(${line}):`,
      excerpt(template, line ?? 1),
      ...[...new Set(callers.reverse())].slice(0, MOST_CALLERS),
    );
  }
  if (error.hint) parts.push(error.hint);
  return new RenderError(parts.join('\n'), {
    place: line === undefined ? { file: template.path } : template.placeOf(line),
    cause: error,
  });
}
