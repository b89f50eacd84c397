import { toJson } from '@saltern/codecs';
import type { MasterSettings } from '@saltern/config';
import { parseTarget } from '@saltern/targeting';
import { compileGlob } from '@saltern/text';
import { compareText, describeError, type Mapping, repr, str, UserError, type Value } from '@saltern/values';
import { isSameButForCase } from './names.ts';
import { anyCaseTest, type Rule, rulesOf, wholeTest } from './rules.ts';

/** What the config gives one user. */
export interface Grant {
  /** The entries as they were written, each once, sorted. */
  readonly perms: readonly Value[];
  readonly rules: readonly Rule[];
}

interface Holder {
  readonly key: string;
  fits(user: string, groups: readonly string[]): boolean;
  readonly entries: readonly { readonly written: Value; readonly text: string; readonly rules: readonly Rule[] }[];
}

interface ListOptions {
  /** How warnings call the list. */
  readonly name: string;
  readonly eauth?: string;
  readonly nodegroups?: Mapping;
  /** Whether `'*'` also applies to those who have another entry. */
  readonly starAdds: boolean;
  warn(message: string): void;
}

/** Names such as `j.smith` and `auth0|17` would fit other people's if they were taken for regular expressions. */
function userTest(key: string, eauth?: string): (user: string) => boolean {
  if (eauth === 'oidc') return compileGlob(key);
  if (eauth !== 'ldap') return wholeTest(key);
  return /^[\p{L}\p{N}_.@ -]+$/u.test(key) ? (user) => isSameButForCase(user, key) : anyCaseTest(key);
}

function holderOf(key: string, listed: Value, { name, eauth, nodegroups, warn }: ListOptions): Holder {
  const entries = (Array.isArray(listed) ? listed : [listed]).flatMap((written) => {
    try {
      const rules = rulesOf(written);
      for (const rule of rules) {
        if (rule.kind === 'minions' && rule.target !== undefined) parseTarget(rule.target, 'compound', { nodegroups });
      }
      return [{ written, text: toJson(written), rules }];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      warn(`An entry for ${repr(key)} in ${name} is broken, and grants nothing: ${describeError(error)}`);
      return [];
    }
  });
  if (key.endsWith('%')) return { key, entries, fits: (_user, groups) => groups.includes(key.slice(0, -1)) };
  return { key, entries, fits: userTest(key, eauth) };
}

/** The users of `publisher_acl`, or of one way to log in, with their rules. */
export class AccessList {
  private readonly holders: Holder[];

  constructor(
    written: Mapping,
    private readonly options: ListOptions,
  ) {
    this.holders = [...written].map(([key, listed]) => holderOf(str(key), listed, options));
  }

  /** That of a way to log in, or else `publisher_acl`. */
  static of(settings: MasterSettings, eauth: string | undefined, warn: ListOptions['warn']): AccessList {
    const { nodegroups, publisher_acl, external_auth, permissive_acl } = settings;
    if (eauth === undefined)
      return new AccessList(publisher_acl, { name: 'publisher_acl', starAdds: true, nodegroups, warn });
    // A key that starts with ^ is a setting of the way to log in.
    const users = new Map([...(external_auth.get(eauth) ?? [])].filter(([key]) => !str(key).startsWith('^')));
    return new AccessList(users, {
      name: `external_auth: ${eauth}`,
      eauth,
      starAdds: permissive_acl,
      nodegroups,
      warn,
    });
  }

  grantOf(user: string, groups: readonly string[]): Grant {
    const fitting = this.holders.filter((holder) => holder.fits(user, groups));
    const named = fitting.filter(({ key }) => key !== '*');
    const held = (named.length > 0 && !this.options.starAdds ? named : fitting).flatMap(({ entries }) => entries);
    const distinct = [...new Map(held.map((entry) => [entry.text, entry])).values()];
    distinct.sort((a, b) => compareText(a.text, b.text));
    return { perms: distinct.map(({ written }) => written), rules: distinct.flatMap(({ rules }) => rules) };
  }
}
