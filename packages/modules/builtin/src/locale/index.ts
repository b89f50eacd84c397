import {
  arg,
  type Context,
  defineFunction,
  defineState,
  type FileReader,
  isFile,
  linesOf,
  type Module,
  queryOrFail,
  type ReadOnlyHost,
  readTextFile,
  runOrFail,
  saveSystemFile,
  settled,
  type TextFile,
  withLines,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const [SUPPORTED, SOURCES, GENERATED] = ['/usr/share/i18n/SUPPORTED', '/usr/share/i18n/locales', '/etc/locale.gen'];
const LOCALE = /^(\w+)(?:\.([\w-]+))?(@\w+)?(?: [\w.-]+)?$/;
const LANG_LINE = /^\s*(?:export\s+)?LANG=["']?([^"'\s]*)/;

const localeArg = arg.text
  .refine((name) => LOCALE.test(name), 'must be the name of a locale, such as en_US.UTF-8')
  .meta({ type: 'text' })
  .describe('The locale, such as en_US.UTF-8.');

/** glibc takes `UTF-8` and `utf8` for one character set. */
function canonicalLocale(name: string): string {
  const [, language, charset = '', modifier = ''] = LOCALE.exec(name.trim()) ?? [];
  return language ? `${language}.${charset.toLowerCase().replace(/[^a-z0-9]/g, '')}${modifier}` : name;
}

const available = async ({ commands }: ReadOnlyHost): Promise<string[]> =>
  linesOf(await queryOrFail(commands, ['locale', '-a']));

const isAvailable = async (host: ReadOnlyHost, name: string): Promise<boolean> =>
  (await available(host)).map(canonicalLocale).includes(canonicalLocale(name));

/** Debian's `locale-gen` drops every locale that /etc/locale.gen does not list, so it is listed there first. */
async function generateListed(name: string, context: Context): Promise<void> {
  const { files, commands } = context.host;
  // The line `en_IN UTF-8` makes both `en_IN` and `en_IN.UTF-8`.
  const isWanted = (line: string): boolean =>
    [line, line.trim().replace(/^(\w+)(@\w+)? (\S+)$/, '$1.$3$2')].map(canonicalLocale).includes(canonicalLocale(name));
  const entry = readTextFile(files, SUPPORTED)
    .lines.find(({ text }) => isWanted(text))
    ?.text.trim();
  if (entry === undefined) throw new UserError(`The provided locale "${name}" is not found in ${SUPPORTED}`);
  const file = readTextFile(files, GENERATED);
  const at = file.lines.findLastIndex(({ text }) => isWanted(text.replace(/^# ?(?=\S)/, '')));
  const lines = at < 0 ? [...file.lines, entry] : file.lines.map((line, index) => (index === at ? entry : line));
  saveSystemFile({ rewrite: withLines(file, lines) }, context);
  await runOrFail(commands, ['locale-gen', '--keep-existing']);
}

async function generate(name: string, context: Context): Promise<void> {
  const { host } = context;
  const [, language, charset, modifier = ''] = LOCALE.exec(name) ?? [];
  const failure = `Failed to generate locale ${name}`;
  if (!isFile(host.files, `${SOURCES}/${language}${modifier}`)) {
    throw new UserError(`${failure}: it is not found in ${SOURCES}`, {
      hint: "Is the system's package of locales installed?",
    });
  }
  if (isFile(host.files, GENERATED) && host.commands.which('locale-gen')) await generateListed(name, context);
  else {
    const charmap = charset ? ['-f', charset.toUpperCase().replace('UTF8', 'UTF-8')] : [];
    // Status 1 means that there were warnings, and that the locale was written.
    const argv = ['localedef', '--force', '-i', language + modifier, ...charmap, name.replace(/ .*/, '')];
    await runOrFail(host.commands, argv, { failure, allow: [1] });
  }
  if (!(await isAvailable(host, name))) throw new UserError(failure);
}

function settingsFile(files: FileReader): TextFile {
  return readTextFile(files, isFile(files, '/etc/debian_version') ? '/etc/default/locale' : '/etc/locale.conf');
}

const languageIn = ({ lines }: TextFile): string =>
  lines.flatMap(({ text }) => LANG_LINE.exec(text)?.[1] ?? []).at(-1) ?? '';

function setLanguage(name: string, context: Context): void {
  const [file, setting] = [settingsFile(context.host.files), `LANG=${name.replace(/ .*/, '')}`];
  const lines = file.lines.map((line) => (LANG_LINE.test(line.text) ? setting : line));
  saveSystemFile({ rewrite: withLines(file, lines.includes(setting) ? lines : [...lines, setting]) }, context);
}

export const states: Module['states'] = {
  present: defineState({
    doc: 'Generates a locale.',
    args: z.object({ name: localeArg }),
    inspect: ({ name }, { host }) => isAvailable(host, name),
    plan({ name }, isPresent) {
      if (isPresent) return settled(`Locale ${name} is already present`);
      const steps = [{ name, changes: { locale: name }, preview: {} }];
      return { steps, would: `Locale ${name} needs to be generated`, did: `Generated locale ${name}` };
    },
    apply: ({ name }, context) => generate(name, context),
  }),
  system: defineState({
    doc: "Sets the machine's LANG, in /etc/default/locale or /etc/locale.conf.",
    args: z.object({ name: localeArg }),
    inspect: (_, { host }) => languageIn(settingsFile(host.files)),
    plan({ name }, current) {
      if (canonicalLocale(current) === canonicalLocale(name)) return settled(`System locale ${name} already set`);
      const steps = [{ name, changes: { locale: name }, preview: {} }];
      return { steps, would: `System locale ${name} needs to be set`, did: `Set system locale ${name}` };
    },
    async apply({ name }, context) {
      setLanguage(name, context);
      const isUsable = !context.host.commands.which('locale') || (await isAvailable(context.host, name));
      return isUsable ? {} : { warnings: [`The locale ${name} is not generated yet: see locale.present.`] };
    },
  }),
};

const localeArgs = z.object({ locale: localeArg });

export const functions: Module['functions'] = {
  list_avail: defineFunction({
    doc: 'The locales that are generated.',
    args: z.object({}),
    run: (_, { host }) => available(host),
  }),
  avail: defineFunction({
    doc: 'Whether a locale is generated.',
    args: localeArgs,
    run: ({ locale }, { host }) => isAvailable(host, locale),
  }),
  get_locale: defineFunction({
    doc: "The machine's LANG.",
    args: z.object({}),
    run: (_, { host }) => languageIn(settingsFile(host.files)),
  }),
  gen_locale: defineFunction({
    doc: 'Generates a locale.',
    args: localeArgs.extend({ verbose: arg.ignored(false) }),
    run: ({ locale }, context) => generate(locale, context).then(() => true),
  }),
  set_locale: defineFunction({
    doc: "Sets the machine's LANG.",
    args: localeArgs,
    run({ locale }, context) {
      setLanguage(locale, context);
      return true;
    },
  }),
};
