import type { MinionSettings } from '@saltern/config';
import { operand } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { isMapping, str, UserError } from '@saltern/values';
import { gitLoginVariables, loginIn, withoutLogin } from '../git/logins.ts';
import { FLAGS, type InstallRequest, VALUED } from './arguments.ts';

/** What pip is told, by the three ways to tell it. Other users can read only the first. */
interface PipInput {
  readonly words: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
  /** For a private requirements file. */
  readonly lines: readonly string[];
}

type Option = readonly [name: string, value: string];

const SHORT_NAMES: Readonly<Record<string, string>> = {
  '-i': '--index-url',
  '-f': '--find-links',
  '-e': '--editable',
  '-r': '--requirement',
  '-c': '--constraint',
};
const ADDRESSES = ['index-url', 'extra-index-url', 'find-links', 'proxy'];
const OF_FILES = ['editable', 'requirement', 'constraint'];

const hasLogin = (text: string): boolean => /:\/\/\S*@/.test(text.replace(/(:\/\/[^/]*)\/.*/s, '$1'));
const isFromGit = (text: string): boolean => /git\+https?:/.test(text) && loginIn(text) !== undefined;

/** The options of `extra_args` that may name a server, apart from its other words. */
function splitExtra({ extra_args = [] }: InstallRequest): { options: Option[]; others: string[] } {
  const words = extra_args.flatMap((word) => (isMapping(word) ? [...word].flat() : [word])).map(str);
  const [options, others]: [Option[], string[]] = [[], []];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name = '', joined] = /^--([\w-]+)(?:=(.*))?$/s.exec(SHORT_NAMES[word] ?? word) ?? [];
    if ([...ADDRESSES, ...OF_FILES].includes(name)) options.push([name, joined ?? words.shift() ?? '']);
    else if (hasLogin(word))
      throw new UserError("A URL with a login in 'extra_args' must follow its option as a word of its own");
    else others.push(word);
  }
  return { options, others };
}

function minionsProxy({ proxy_host, proxy_port, proxy_username, proxy_password = '' }: MinionSettings): string[] {
  const login = proxy_username ? `${encodeURIComponent(proxy_username)}:${encodeURIComponent(proxy_password)}@` : '';
  return proxy_host && proxy_port ? [`http://${login}${proxy_host}:${proxy_port}`] : [];
}

/** Whatever has a login stays off the command line; with `holdsSecret`, so does every address and requirement. */
export function inputFor(given: InstallRequest, settings: MinionSettings, holdsSecret: boolean): PipInput {
  const request = { ...given, proxy: given.proxy ?? minionsProxy(settings) };
  const { options: extra, others } = splitExtra(request);
  const named = (Object.keys(VALUED) as (keyof typeof VALUED)[]).flatMap((key) =>
    (request[key] ?? []).map((value): Option => [VALUED[key], value]),
  );
  const files = (request.requirements ?? []).map((path): Option => ['requirement', path]);
  const items = [...named, ...extra, ...files, ...(request.pkgs ?? []).map((one): Option => ['', operand(one)])];
  const variables = gitLoginVariables(items.flatMap(([, value]) => (isFromGit(value) && loginIn(value)) || []));
  const isIsolated = others.includes('--isolated');
  const flags = (Object.keys(FLAGS) as (keyof typeof FLAGS)[])
    .filter((key) => request[key])
    .map((key) => `--${FLAGS[key]}`);
  const [words, lines]: [string[], string[]] = [[...flags, ...others], []];
  // An option on the command line outranks the same in the environment, so all its values go one way.
  const isHidden = (name: string): boolean =>
    holdsSecret || items.some(([other, value]) => other === name && hasLogin(value));
  for (const [name, text] of items) {
    const value = isFromGit(text) ? withoutLogin(text) : text;
    const variable = `PIP_${name.toUpperCase().replaceAll('-', '_')}`;
    if (name === 'proxy' && isIsolated && isHidden(name))
      Object.assign(variables, { http_proxy: value, https_proxy: value });
    else if (ADDRESSES.includes(name) && isHidden(name) && !isIsolated) {
      const isList = name === 'extra-index-url' || name === 'find-links';
      variables[variable] = isList && variables[variable] ? `${variables[variable]} ${value}` : value;
    } else if (isPrivateLine(name, value)) lines.push(name ? `--${name}=${quoteShellWord(value)}` : value);
    else words.push(name ? `--${name}=${value}` : value);
  }
  if (lines.some((line) => /[\r\n]/.test(line))) throw new UserError('A requirement or address holds a line break');
  return { words, variables, lines };

  function isPrivateLine(name: string, value: string): boolean {
    if (ADDRESSES.includes(name)) return isHidden(name);
    return (name === '' || OF_FILES.includes(name)) && (hasLogin(value) || (holdsSecret && value.includes('://')));
  }
}
