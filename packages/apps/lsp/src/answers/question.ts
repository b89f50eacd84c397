import { bind, constantOf, knownOf, type Scope, scopeOf, slsNameOf, UNKNOWN } from '@saltern/check';
import { type Jinja, parseJinja } from '@saltern/template';
import { str, UserError } from '@saltern/values';
import type { Position } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { subjectInJinja } from '../cursor/in-jinja.ts';
import { subjectInYaml } from '../cursor/in-yaml.ts';
import { type Node, nodesIn } from '../cursor/nodes.ts';
import type { Subject } from '../cursor/subject.ts';
import { type Tag, tagsIn } from '../cursor/tags.ts';
import type { Documents } from '../documents.ts';
import type { Home } from '../project.ts';

interface Surroundings {
  readonly file?: string;
  readonly home?: Home;
  readonly documents: Documents;
}

/** What the editor asks about. */
export interface Question extends Surroundings {
  readonly document: TextDocument;
  readonly cursor: number;
  readonly subject: Subject;
  /** The cursor is in a tag that only makes part of the subject, as in `salt://{{ tpldir }}/x`. */
  readonly isInTag: boolean;
  readonly nodes: readonly Node[];
  /** A text with what its tags print, as far as that is the same on every minion, and else with `UNKNOWN`. */
  filled(text: string): string;
}

function statementOf(tag: string): Jinja.Statement | undefined {
  try {
    return parseJinja(tag, '', new Map()).body[0];
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Each `set` is read alone, so that a broken tag elsewhere does no harm. */
function scopeAfter(text: string, tags: readonly Tag[], home: Home | undefined): Scope {
  const scope: Scope = home
    ? scopeOf(home.path, home.path.endsWith('.sls') ? slsNameOf(home.path) : undefined)
    : new Map();
  for (const source of tags.map(({ start, end }) => text.slice(start, end))) {
    const statement = /^\{%[-+]?\s*set\b/.test(source) ? statementOf(source) : undefined;
    if (statement?.kind === 'set' && statement.target.kind === 'name')
      bind(scope, statement.target.name, knownOf(statement.value, scope));
  }
  return scope;
}

export function questionAt(edited: TextDocument, position: Position, around: Surroundings): Question | undefined {
  const { home } = around;
  // The editor's own may change before the answer is ready.
  const document = TextDocument.create(edited.uri, edited.languageId, edited.version, edited.getText());
  const [text, cursor] = [document.getText(), document.offsetAt(position)];
  const tags = tagsIn(text);
  const tag = tags.find(({ start, end, isClosed }) => cursor >= start + 2 && cursor <= end - (isClosed ? 2 : 0));
  if (tag?.kind === '#') return undefined;
  const inJinja = tag && subjectInJinja(text, tag, cursor);
  const { all: nodes, current } = nodesIn(text, cursor, tags);
  const isYaml = home?.role === 'classes' || /\.sls$|^untitled:/.test(document.uri);
  const kind = isYaml ? (home ?? { role: 'states' as const, isTop: false }) : undefined;
  const subject = inJinja ?? (current && tag?.kind !== '%' ? subjectInYaml(text, current, cursor, kind) : undefined);

  let scope: Scope | undefined;
  const filled = (written: string): string =>
    written.replace(/\{\{.*?\}\}/gs, (source) => {
      scope ??= scopeAfter(
        text,
        tags.filter(({ end }) => end <= cursor),
        home,
      );
      const statement = statementOf(source);
      const value = statement?.kind === 'print' ? constantOf(statement.value, scope) : undefined;
      return value === undefined ? UNKNOWN : str(value);
    });
  const isInTag = tag !== undefined && (!inJinja || inJinja.word.text.startsWith('{{'));
  return subject && { ...around, document, cursor, subject, isInTag, nodes, filled };
}
