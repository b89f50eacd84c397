import { escapeDoubleQuoted, toJson, toYaml } from '@saltern/codecs';
import { isTruthy, prettyPrint, str, typeName, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { itemsOf, mappingOf, textOf, wholeOf } from './operands.ts';
import { toXml } from './xml.ts';

function yamlText(value: Value, flowStyle: Value): string {
  return toYaml(value, {
    flow: flowStyle === null ? 'leaves' : isTruthy(flowStyle),
    allowUnicode: true,
    sortKeys: 'unordered',
  }).slice(0, -1);
}

const MAX_INDENT = 100;

function jsonIndent(indent: Value): number | string | undefined {
  if (indent === null || typeof indent === 'string') return indent ?? undefined;
  if (wholeOf(indent) > MAX_INDENT) throw new UserError(`indent must be at most ${MAX_INDENT}`);
  return wholeOf(indent);
}

function jsonSeparators(separators: Value): [string, string] | undefined {
  if (separators === null) return undefined;
  const [item, key, extra] = itemsOf(separators).map(textOf);
  if (item === undefined || key === undefined || extra !== undefined)
    throw new UserError('separators must be two texts');
  return [item, key];
}

const doubleQuoted = (value: Value): string => `"${escapeDoubleQuoted(str(value))}"`;

function encodeTexts(value: Value): Value {
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [encodeTexts(key), encodeTexts(item)]));
  if (Array.isArray(value)) return value.map(encodeTexts);
  return typeof value === 'string' ? Buffer.from(value) : value;
}

const encodeFilter = defineFilter({}, encodeTexts);

/**
 * `json` sorts keys, and `tojson` does not. `yaml` sorts them unless the mapping came from `odict` or the `yaml`
 * renderer. It writes no anchors, and an undefined value as `null`.
 *
 * `xml` needs exactly one root. Scalars become attributes, mappings elements, and lists repeated elements. In
 * `json_query`, a whole float that is picked out alone becomes an integer.
 */
export const serializerFilters: FilterTable = {
  yaml: {
    ...defineFilter({ flow_style: true }, (value, { flow_style }) => yamlText(value, flow_style)),
    takesUndefined: true,
  },
  json: defineFilter({ sort_keys: true, indent: null }, (value, { sort_keys, indent }) =>
    toJson(value, { sortKeys: isTruthy(sort_keys), indent: jsonIndent(indent), ensureAscii: false }),
  ),
  tojson: defineFilter({ indent: null, sort_keys: false, ensure_ascii: true, separators: null }, (value, options) =>
    toJson(value, {
      indent: jsonIndent(options.indent),
      sortKeys: isTruthy(options.sort_keys),
      ensureAscii: isTruthy(options.ensure_ascii),
      separators: jsonSeparators(options.separators),
    }).replace(/[<>&']/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
  ),
  python: defineFilter({}, (value) => prettyPrint(value)),
  xml: defineFilter({}, toXml),
  dict_to_sls_yaml_params: {
    takesUndefined: true,
    ...defineFilter({ flow_style: false }, (value, { flow_style }) =>
      yamlText(
        Array.from(mappingOf(value), (entry) => new Map([entry])),
        flow_style,
      ),
    ),
  },
  yaml_dquote: defineFilter({}, doubleQuoted),
  yaml_squote: defineFilter({}, (value) => `'${str(value).replaceAll("'", "''").replace(/\n+/g, '$&\n')}'`),
  yaml_encode: defineFilter({}, (value) => {
    if (typeof value === 'string') return doubleQuoted(value);
    if (!(value instanceof Map || Array.isArray(value))) return toYaml([value], { flow: true, width: -1 }).slice(1, -2);
    throw new UserError(`yaml_encode() only works with YAML scalar data; failed for <class '${typeName(value)}'>`);
  }),
  json_encode_dict: encodeFilter,
  json_encode_list: encodeFilter,
  // Salt keeps these as old names of the two above: they too encode.
  json_decode_dict: encodeFilter,
  json_decode_list: encodeFilter,
  json_query: defineFilter({ expr: REQUIRED }, async (value, { expr }) =>
    (await import('./json-query.ts')).queryJson(value, textOf(expr)),
  ),
};
