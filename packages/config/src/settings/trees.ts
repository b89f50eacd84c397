import type * as z from 'zod';
import { kind } from './kinds.ts';

/** File roots, top files and pillar: a master's, or a masterless minion's. */
export const treeSettings = {
  file_roots: kind.roots.default(new Map([['base', ['/srv/salt']]])).describe('The folders of each environment.'),
  pillar_roots: kind.roots.default(new Map([['base', ['/srv/pillar']]])).describe("Pillar's folders, likewise."),
  state_top: kind.text.default('top.sls').describe('The name of the top file.'),
  saltenv: kind.text.optional().describe('The one environment that state runs use.'),
  pillarenv: kind.text.optional().describe('The one pillar environment to use, in place of all merged.'),
  pillarenv_from_saltenv: kind.flag.default(false).describe('`pillarenv` follows `saltenv`.'),
  nodegroups: kind.mapping.default(new Map()).describe('Named target expressions.'),
};

export type TreeSettings = z.output<z.ZodObject<typeof treeSettings>>;
