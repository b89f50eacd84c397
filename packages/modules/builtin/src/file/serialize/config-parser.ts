import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';

/** As Python's ConfigParser writes: names of options in lower case, and a blank line after each section. */
export function toConfigParser(sections: Value): string {
  if (!isMapping(sections)) throw new UserError('The configparser serializer takes a mapping of sections');
  const blocks = Array.from(sections, ([section, options]) => {
    if (!isMapping(options)) throw new UserError(`The section ${str(section)} must be a mapping of options`);
    const lines = Array.from(options, ([key, value]) => `${str(key).toLowerCase()} = ${str(value)}`);
    return [`[${str(section)}]`, ...lines].map((line) => `${line.replaceAll('\n', '\n\t')}\n`).join('');
  });
  return blocks.map((block) => `${block}\n`).join('');
}

/** Every value is text, and an indented line continues the one before. */
export function parseConfigParser(text: string, file: string): Mapping {
  const sections = new Map<string, Map<string, string>>();
  let options: Map<string, string> | undefined;
  let last: { key: string; indent: number } | undefined;
  for (const [index, source] of text.split('\n').entries()) {
    const line = source.trim();
    if (line === '' || /^[#;]/.test(line)) continue;
    const indent = source.search(/\S/);
    const section = /^\[(.+)\]/.exec(line)?.[1];
    const separator = line.search(/[=:]/);
    if (options && last && indent > last.indent) options.set(last.key, `${options.get(last.key)}\n${line}`);
    else if (section !== undefined) {
      [options, last] = [sections.get(section) ?? new Map(), undefined];
      sections.set(section, options);
    } else if (options && separator > 0) {
      last = { key: line.slice(0, separator).trim().toLowerCase(), indent };
      options.set(last.key, line.slice(separator + 1).trim());
    } else throw new UserError('Expected a [section], or a key = value in one', { place: { file, line: index + 1 } });
  }
  return sections;
}
