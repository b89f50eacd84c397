import { parseSaltUrl } from '@saltern/tree';
import { isMapping, type Value } from '@saltern/values';
import { goTogether } from '../jinja/page.ts';
import { asksWhatExists } from '../jinja/sketch.ts';
import { knownText } from '../outline.ts';
import { checkPython } from '../python.ts';
import type { SourceFile } from '../source-tree.ts';
import type { Templates } from '../templates.ts';
import type { Tools } from '../tools.ts';
import { type Argument, argumentOf, type Declared } from './declarations.ts';

const URL_ARGUMENTS = ['source', 'source_hash', 'key_url', 'requirements'];
const TEMPLATE_ENGINES = ['jinja', 'nunjucks', 'mako', 'py'];

/** In a list of sources, one may be a mapping to its hash. */
const urlOf = (item: Value): string | undefined => knownText(isMapping(item) ? [...item.keys()][0] : item);

/** Each list names files of which one must be there. */
function choicesIn({ module, fun }: Declared, { name, value }: Argument): (string | undefined)[][] {
  const items = [value].flat();
  if (name === 'sources') return items.map((item) => [knownText(isMapping(item) ? [...item.values()][0] : item)]);
  const isUrl = URL_ARGUMENTS.includes(name) || (name === 'name' && module === 'cmd' && fun === 'script');
  return isUrl ? [items.map(urlOf)] : [];
}

/** Reports a state's `salt://` files that are missing, and checks those that it renders. */
export async function checkSources(
  declared: Declared,
  from: SourceFile,
  templates: Templates,
  tools: Tools,
): Promise<void> {
  const { tree } = templates;
  const template = argumentOf(declared, 'template');
  const engine = knownText(template?.value);
  if (template && engine && !TEMPLATE_ENGINES.includes(engine) && ['file', 'cmd'].includes(declared.module)) {
    const message = `Saltern has no template engine '${engine}'`;
    tools.findings.add('error', { kind: 'renderer', place: template.lineAt(), subject: engine, message });
  }
  const saltenv = knownText((argumentOf(declared, 'saltenv') ?? { value: from.saltenv }).value);
  if (saltenv === undefined) return;

  async function isThere(url: string | undefined, isRendered: boolean): Promise<boolean> {
    const named = url === undefined ? undefined : parseSaltUrl(url);
    if (!named) return true;
    const environment = named.saltenv ?? (saltenv as string);
    const source = isRendered ? await tree.read(environment, named.path) : undefined;
    if (source && engine === 'py') await checkPython(source, tools);
    else if (source && engine === 'nunjucks') await templates.checkNunjucks(source);
    else if (source && engine !== 'mako') await templates.checkTemplate(source);
    return tree.has(environment, named.path);
  }

  for (const argument of declared.args) {
    const isRendered =
      TEMPLATE_ENGINES.includes(engine ?? '') &&
      ['source', 'name'].includes(argument.name) &&
      goTogether(argument.lineAt().conditions, template?.lineAt().conditions ?? []);
    for (const urls of choicesIn(declared, argument)) {
      let isFound = urls.length === 0;
      for (const url of urls) if (await isThere(url, isRendered)) isFound = true;
      if (isFound) continue;
      const place = argument.lineAt();
      const mayHaveMore = Array.isArray(argument.value) && argument.name === 'source' && !declared.entry.isPlain;
      const isSure = !place.isMixed && !mayHaveMore && !(place.conditions.length > 0 && asksWhatExists(from));
      const message = `There is no ${urls.join(', nor ')} in the environment '${saltenv}'`;
      tree.reportMissing({ kind: 'source', place, subject: urls[0], message }, isSure);
    }
  }
}
