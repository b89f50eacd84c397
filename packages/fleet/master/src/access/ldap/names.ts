import { isDn, USERNAME } from './options.ts';

// A name in a DN (RFC 4514), and back.

export const bindNameFor = (template: string, name: string): string =>
  template.replaceAll(USERNAME, () =>
    !isDn(template)
      ? name
      : name.replace(/["+,;<=>\\]|^[ #]| $/g, (special) => `\\${special.charCodeAt(0).toString(16)}`),
  );

/** `Smith, J` of `cn=Smith\, J,ou=people`. */
export function firstValueOf(dn: string): string {
  const [, written = dn] = /^[^=]*=((?:\\.|[^,+\\])*)/su.exec(dn) ?? [];
  return written.replace(/((?:\\[\da-f]{2})+)|\\(.)/gisu, (_all, bytes?: string, character?: string) =>
    bytes ? Buffer.from(bytes.replaceAll('\\', ''), 'hex').toString() : (character as string),
  );
}

/** The first attribute that a filter or a DN compares with the name, and what stands around the name in its value. */
export function placeOfName(template: string): { attribute: string; before: string; after: string } | undefined {
  const [, attribute, before = '', after = ''] =
    /([\w-]+)(?::[\w.:-]*)?=([^(),=\0]*)\0([^(),\0]*)/.exec(template) ?? [];
  return attribute === undefined ? undefined : { attribute, before: before.trimStart(), after: after.trimEnd() };
}
