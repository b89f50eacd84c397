import type { UserAccount } from '../accounts.ts';

type Variables = Record<string, string | undefined>;

/** As pam_env reads its files: `#` starts a comment anywhere, and a backslash at the end continues a line. */
const linesIn = (text: string): string[] =>
  text
    .replace(/^\uFEFF|#.*|\r/g, '')
    .replace(/\\[ \t]*\n/g, '')
    .split('\n');

/** Lines of `NAME DEFAULT=value OVERRIDE=value`, whose values may name variables and the user's home and shell. */
function applyRules(text: string, variables: Variables, user: UserAccount): void {
  const items: Variables = { HOME: user.home, SHELL: user.shell, PAM_USER: user.name };
  const expand = (value: string): string =>
    value.replace(/\\([$@])|([$@])\{(\w+)\}/g, (_, escaped, sign, name) => {
      return escaped ?? (sign === '$' ? variables : items)[name] ?? '';
    });
  for (const line of linesIn(text)) {
    const name = /^\w+(?=\s|$)/.exec(line)?.[0];
    if (name === undefined) continue;
    const [fallback, override] = ['DEFAULT', 'OVERRIDE'].map((key) => {
      const [, quoted, bare] = new RegExp(`\\s${key}=(?:"([^"]*)"|(\\S+))`).exec(line) ?? [];
      const value = quoted ?? bare;
      return value && expand(value);
    });
    variables[name] = override || fallback;
  }
}

/** Lines of `NAME=value`, in which nothing is expanded. */
function applyAssignments(text: string, variables: Variables): void {
  for (const line of linesIn(text)) {
    const [, name, value = ''] = /^\s*(?:export )?(\w+)=(.*)$/.exec(line) ?? [];
    if (name !== undefined) variables[name] = value.replace(/^["'](.*?)["']?$/, '$1');
  }
}

/** The variables that the machine gives every login, such as its proxy and its language. */
export function pamEnvironment(read: (path: string) => string, user: UserAccount): Variables {
  const variables: Variables = {};
  applyRules(read('/etc/security/pam_env.conf'), variables, user);
  for (const path of ['/etc/environment', '/etc/default/locale']) applyAssignments(read(path), variables);
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined));
}
