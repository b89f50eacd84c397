import { parseYaml, toYaml } from '@saltern/codecs';
import { SALT_VERSION_INFO } from '@saltern/config';
import { parseFunctionArguments } from '@saltern/jobs';
import type { Loose, Value } from '@saltern/values';
import mako from '../renderers/mako.py?raw';
import pydsl from '../renderers/pydsl.py?raw';
import pyobjects from '../renderers/pyobjects.py?raw';
import { moduleNamed, targetOf } from './modules.ts';

const RENDERERS: Readonly<Record<string, string>> = { mako, pydsl, pyobjects };

/** What the stand-in for Salt's library asks of Saltern, whoever the call is for. */
export function answerLibrary([question, subject = null, options]: Value[]): Loose {
  const text = subject as string;
  switch (question) {
    case 'module':
      return moduleNamed(text) ?? null;
    case 'renderer':
      return RENDERERS[text] ?? null;
    case 'target':
      return targetOf(text) ?? null;
    case 'version':
      return [...SALT_VERSION_INFO];
    case 'readYaml':
      return parseYaml(text, options ? { octal: true, duplicateKeys: 'last' } : {});
    case 'writeYaml':
      return toYaml(subject, { ...Object.fromEntries(options as Map<string, Value>), sortKeys: false });
    case 'keyword':
      return parseFunctionArguments('', [text]).kwargs;
    default:
      throw new Error(`Python's library asked for ${String(question)}`);
  }
}
