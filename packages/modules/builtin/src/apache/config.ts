import { arg, defineFunction, defineState, perform, planned, readTextFile, settled, step } from '@saltern/kit';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

function oneLine(value: Value): string {
  // YAML makes booleans of Apache's On and Off.
  const text = typeof value === 'boolean' ? (value ? 'On' : 'Off') : str(value ?? '').trimEnd();
  if (/(?<!\\)\n/.test(text)) throw new UserError('An Apache directive must not hold a line break');
  return text;
}

function section(name: string, entries: readonly [Value, Value][]): string {
  const subject = entries.find(([key]) => key === 'this');
  if (subject === undefined)
    throw new UserError(`Apache section container "<${name}>" expects attribute. Specify it using key "this".`);
  const body = entries.filter(([key]) => key !== 'this').map(([key, value]) => `${directive(key, value)}\n`);
  return `<${name} ${oneLine(subject[1])}>\n${body.join('')}</${name}>\n`;
}

/** With Salt's blank lines, so that a file which Salt wrote is found to be right. */
function directive(key: Value, value: Value): string {
  const name = oneLine(key);
  if (isMapping(value)) return section(name, [...value]);
  if (!Array.isArray(value)) return `${name} ${oneLine(value)}`;
  // A list of mappings is one section whose directives keep their order, unless it holds several sections.
  const entries = value.filter(isMapping).flatMap((item) => [...item]);
  const isOneSection = value.every(isMapping) && entries.filter(([one]) => one === 'this').length === 1;
  return isOneSection ? section(name, entries) : value.map((item) => `${directive(key, item)}\n`).join('');
}

const textFor = (config: readonly Mapping[]): string =>
  config.flatMap((entry) => Array.from(entry, ([key, value]) => directive(key, value))).join('\n');

const fileArgs = {
  name: arg.text.describe('The path of the file.'),
  config: arg.list(arg.mapping).describe("Directives and sections. A section's own argument is under `this`."),
};

export const functions = {
  config: defineFunction({
    doc: 'Writes an Apache config file from data, and returns its text.',
    args: z.object({ ...fileArgs, edit: arg.flag.default(true).describe('With False, only return the text.') }),
    async run({ name, config, edit }, context) {
      const text = textFor(config);
      await perform(context, [edit && step.write(name, `# This file is managed by Salt.\n${text}`)]);
      return text;
    },
  }),
};

export const states = {
  configfile: defineState({
    doc:
      'Ensures that an Apache config file holds these directives and sections.\n\n' +
      'A boolean is written as `On` or `Off`. A value with a line break is refused, unless a backslash ' +
      'continues the line.',
    examples: [
      "/etc/apache2/sites-available/shop.conf:\n  apache.configfile:\n    - config:\n        - VirtualHost:\n            this: '*:80'\n            ServerName: shop.example.com",
    ],
    undoable: 'yes',
    args: z.object(fileArgs),
    inspect: ({ name }, { host }) => readTextFile(host.files, name).body,
    plan({ name, config }, old) {
      const text = textFor(config);
      if (text.trim() === old.replaceAll('\r\n', '\n').trim()) return settled('Configuration is up to date.');
      const words = { would: 'Configuration will update.', did: 'Successfully created configuration.' };
      return planned([step.write(name, `${text}\n`)], { ...words, changes: { old, new: text } });
    },
  }),
};
