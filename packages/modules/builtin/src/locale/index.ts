import {
  arg,
  defineFact,
  defineFunction,
  defineState,
  defineStepFunction,
  type FileReader,
  isFile,
  linesOf,
  type ReadContext,
  readTextFile,
  type Step,
  type Steps,
  settled,
  step,
  type TextFile,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const [SUPPORTED, SOURCES, GENERATED] = ['/usr/share/i18n/SUPPORTED', '/usr/share/i18n/locales', '/etc/locale.gen'];
const LOCALE = /^(\w+)(?:\.([\w-]+))?(@\w+)?(?: [\w.-]+)?$/;
const LANG_LINE = /^\s*(?:export\s+)?LANG=["']?([^"'\s]*)/;

const localeArg = arg.text
  .refine((name) => LOCALE.test(name), 'must be the name of a locale, such as en_US.UTF-8')
  .describe('The locale, such as en_US.UTF-8.');

/** glibc takes `UTF-8` and `utf8` for one character set. */
function canonicalLocale(name: string): string {
  const [, language, charset = '', modifier = ''] = LOCALE.exec(name.trim()) ?? [];
  return language ? `${language}.${charset.toLowerCase().replace(/[^a-z0-9]/g, '')}${modifier}` : name;
}

const available = defineFact({ command: () => ['locale', '-a'], parse: linesOf });

const isAvailable = async (context: ReadContext, name: string): Promise<boolean> =>
  (await available(context)).map(canonicalLocale).includes(canonicalLocale(name));

/** Debian's `locale-gen` drops every locale that /etc/locale.gen does not list, so it is listed there first. */
function generateListed(name: string, files: FileReader): Steps {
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
  return [step.edit(file, lines), step.run(['locale-gen', '--keep-existing'])];
}

function generate(name: string, { host: { files, commands } }: ReadContext): Steps {
  const [, language, charset, modifier = ''] = LOCALE.exec(name) ?? [];
  const failure = `Failed to generate locale ${name}`;
  if (!isFile(files, `${SOURCES}/${language}${modifier}`)) {
    throw new UserError(`${failure}: it is not found in ${SOURCES}`, {
      hint: "Is the system's package of locales installed?",
    });
  }
  const verified = step.verify(async (context) => !(await isAvailable(context, name)) && failure);
  if (isFile(files, GENERATED) && commands.which('locale-gen')) return [...generateListed(name, files), verified];
  const charmap = charset ? ['-f', charset.toUpperCase().replace('UTF8', 'UTF-8')] : [];
  const argv = ['localedef', '--force', '-i', language + modifier, ...charmap, name.replace(/ .*/, '')];
  // Status 1 means that there were warnings, and that the locale was written.
  return [step.run(argv, { failure, allow: [1] }), verified];
}

function settingsFile(files: FileReader): TextFile {
  return readTextFile(files, isFile(files, '/etc/debian_version') ? '/etc/default/locale' : '/etc/locale.conf');
}

const languageIn = ({ lines }: TextFile): string =>
  lines.flatMap(({ text }) => LANG_LINE.exec(text)?.[1] ?? []).at(-1) ?? '';

function setLanguage(file: TextFile, name: string): Step {
  const setting = `LANG=${name.replace(/ .*/, '')}`;
  const lines = file.lines.map((line) => (LANG_LINE.test(line.text) ? setting : line));
  return step.edit(file, lines.includes(setting) ? lines : [...lines, setting]);
}

export const states = {
  present: defineState({
    doc: 'Generates a locale, with `locale-gen` where there is an `/etc/locale.gen`, and else with `localedef`.',
    examples: ['en_GB.UTF-8:\n  locale.present: []'],
    undoable: 'yes',
    args: z.object({ name: localeArg }),
    inspect: ({ name }, context) => isAvailable(context, name),
    plan({ name }, isPresent) {
      if (isPresent) return settled(`Locale ${name} is already present`);
      // A preview must not fail for want of sources that an earlier state installs.
      const steps = [
        {
          ...step.later((context) => generate(name, context)),
          touches: [GENERATED, '/usr/lib/locale'],
          changes: { locale: name },
          preview: {},
        },
      ];
      return { steps, would: `Locale ${name} needs to be generated`, did: `Generated locale ${name}` };
    },
  }),
  system: defineState({
    doc:
      "Sets the machine's LANG.\n\n" +
      "It writes `/etc/default/locale` on Debian's family and `/etc/locale.conf` elsewhere, and does not " +
      'call `localectl`.',
    examples: ['en_GB.UTF-8:\n  locale.system: []'],
    undoable: 'yes',
    args: z.object({ name: localeArg }),
    inspect: (_, { host }) => settingsFile(host.files),
    plan({ name }, file) {
      if (canonicalLocale(languageIn(file)) === canonicalLocale(name))
        return settled(`System locale ${name} already set`);
      const steps = [{ ...setLanguage(file, name), changes: { locale: name }, preview: {} }];
      return { steps, would: `System locale ${name} needs to be set`, did: `Set system locale ${name}` };
    },
    async conclude({ name }, context) {
      const isUsable = !context.host.commands.which('locale') || (await isAvailable(context, name));
      return isUsable ? {} : { warnings: [`The locale ${name} is not generated yet: see locale.present.`] };
    },
  }),
};

const localeArgs = z.object({ locale: localeArg });

export const functions = {
  list_avail: defineFunction({
    doc: 'The locales that are generated.',
    examples: ["salt '*' locale.list_avail"],
    run: (_, context) => available(context),
  }),
  avail: defineFunction({
    doc: 'Whether a locale is generated.',
    args: localeArgs,
    run: ({ locale }, context) => isAvailable(context, locale),
  }),
  get_locale: defineFunction({
    doc: "The machine's LANG.",
    examples: ["salt '*' locale.get_locale"],
    run: (_, { host }) => languageIn(settingsFile(host.files)),
  }),
  gen_locale: defineStepFunction({
    doc: 'Generates a locale.',
    examples: ["salt '*' locale.gen_locale en_GB.UTF-8"],
    args: localeArgs.extend({ verbose: arg.ignored(false) }),
    steps: ({ locale }, context) => generate(locale, context),
  }),
  set_locale: defineStepFunction({
    doc: "Sets the machine's LANG.",
    examples: ["salt '*' locale.set_locale en_GB.UTF-8"],
    args: localeArgs,
    steps: ({ locale }, { host }) => [setLanguage(settingsFile(host.files), locale)],
  }),
};
