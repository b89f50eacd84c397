import { parseJson, parseYaml } from '@saltern/codecs';
import { trusted } from '@saltern/template';
import { textWithoutLogins } from '@saltern/text';
import { isCollection, lookup, type Mapping, str, UserError, type Value } from '@saltern/values';
import type { Compile } from '../input.ts';
import { SourceOptions } from './options.ts';

const FOR_THE_REQUEST = ['header_dict', 'auth', 'username', 'password'];
const OPTIONS = ['url', 'with_grains', ...FOR_THE_REQUEST, 'namespace'];

/** In one pass, so that neither an id nor a grain is searched for further placeholders. */
function urlFor({ id, grains }: Compile, pattern: string, withGrains: boolean): string {
  return pattern.replace(withGrains ? /%s|<(.*?)>/g : /%s()/g, (_whole, grain?: string) => {
    const value = grain ? (lookup(grains, grain) ?? '') : id;
    const what = grain ? `the grain '${grain}'` : "the minion's id";
    if (value === '' || isCollection(value)) throw new UserError(`its URL needs one value for ${what}`);
    // No escape keeps a URL's reader from taking these for steps in its path.
    if (/(^|[/\\])\.\.?($|[/\\])/.test(str(value)))
      throw new UserError(`${what} would lead to another path of its URL`);
    return encodeURIComponent(Buffer.from(str(value)).toString());
  });
}

const httpPillar =
  (format: string, parse: (text: string) => Value) =>
  async (compile: Compile, written: Value): Promise<Mapping> => {
    const options = new SourceOptions(written, OPTIONS, 'by position too');
    const url = urlFor(compile, options.requiredText('url'), options.flag('with_grains'));
    // The URL and the answer may hold secrets, so they go to the log and not to the minion.
    const fail = (cause: string, details: string): UserError => {
      compile.log.error(textWithoutLogins(`ext_pillar ${url}: ${cause}: ${details}`));
      return new UserError(cause);
    };
    const given: Mapping = new Map(FOR_THE_REQUEST.map((name) => [name, options.value(name)]));
    given.set('timeout', compile.settings.ext_pillar_timeout);
    const { functions } = compile.environmentFor(new Map(), compile.files);
    const answer = (await functions.call('http.query', [url], given)) as Mapping;
    const status = answer.get('status');
    if (answer.has('error'))
      throw fail(`the request failed${status ? ` (${status})` : ''}`, str(answer.get('error') ?? ''));
    let data: Value;
    try {
      data = parse(trusted(str(answer.get('body') ?? '').replace(/^\ufeff/, ''), compile));
    } catch (error) {
      throw error instanceof UserError ? fail(`the answer is not ${format}`, error.message) : error;
    }
    const namespace = options.text('namespace');
    if (namespace && data !== null) return new Map([[namespace, data]]);
    if (data instanceof Map) return data;
    throw new UserError('the answer is not a mapping; for no data it must be {}');
  };

export const jsonHttpPillar = httpPillar('JSON', parseJson);
export const yamlHttpPillar = httpPillar('YAML', parseYaml);
