import { repr, str, UserError, type Value } from '@saltern/values';

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const escaped = (value: Value): string => str(value).replace(/[&<>"]/g, (sign) => ENTITIES[sign] as string);
const isScalar = (value: Value): boolean => !(value instanceof Map || Array.isArray(value));

function xmlName(name: Value): string {
  if (typeof name === 'string' && /^[\p{L}_:][\p{L}\p{N}_:.-]*$/u.test(name)) return name;
  throw new UserError(`${repr(name)} is not a name in XML`);
}

/** A mapping's entries, or a list's pairs and the entries of its mappings. */
function namedParts(content: Value): (readonly [Value, Value])[] {
  if (content instanceof Map) return [...content];
  if (!Array.isArray(content)) throw new UserError('Value is not a dict or list. Cannot render as XML');
  return content.flatMap((item) => {
    if (item instanceof Map) return [...item];
    if (Array.isArray(item) && item.length === 2) return [item as [Value, Value]];
    throw new UserError(`${repr(item)} is neither a dict nor a name with its content. Cannot render as XML`);
  });
}

function element(tag: Value, content: Value, margin: string): string {
  const name = xmlName(tag);
  if (isScalar(content))
    return content === '' ? `${margin}<${name}/>\n` : `${margin}<${name}>${escaped(content)}</${name}>\n`;
  let [attributes, children] = ['', ''];
  for (const [key, item] of namedParts(content)) {
    if (isScalar(item)) attributes += ` ${xmlName(key)}="${escaped(item)}"`;
    else for (const each of Array.isArray(item) ? item : [item]) children += element(key, each, `${margin} `);
  }
  return `${margin}<${name}${attributes}${children ? `>\n${children}${margin}</${name}>` : '/>'}\n`;
}

/** A mapping of one name is the root. Within it scalars are attributes, mappings elements, and lists repeated elements. */
export function toXml(value: Value): string {
  const [root, second] = namedParts(value);
  if (!root || second) throw new UserError('XML has one root element, so the value must hold exactly one name');
  return `<?xml version="1.0" ?>\n${element(root[0], root[1], '')}`;
}
