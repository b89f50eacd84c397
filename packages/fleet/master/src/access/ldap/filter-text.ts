import { isUtf8 } from 'node:buffer';
import { UserError } from '@saltern/values';

/**
 * A filter that OpenLDAP's library takes, as Salt's users have written theirs, in the form that ours reads alike. Ours
 * takes no blanks between the parts and no `\(`. It also takes each escaped byte for a letter, so that
 * `(!(l=K\c3\b6ln))` would keep nobody out.
 */
export function plainFilter(written: string, setting: string): string {
  return written
    .replace(/\\([()*\\])/g, (_all, special: string) => `\\${special.charCodeAt(0).toString(16)}`)
    .replace(/(\(\s*[&|!]?|\))\s*/g, (part) => part.replace(/\s/g, ''))
    .replace(/(?:\\[89a-f][\da-f])+/gi, (escaped) => {
      const bytes = Buffer.from(escaped.replaceAll('\\', ''), 'hex');
      if (!isUtf8(bytes)) throw new UserError(`${setting} can compare only text, and ${escaped} is not UTF-8`);
      return bytes.toString();
    });
}
