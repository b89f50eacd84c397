/** None of these can change the machine, whatever its arguments. */
const LOOKING_PROGRAM =
  /^(?:(?:\/usr)?\/bin\/)?(?:test|\[|[ef]?grep|ls|cat|head|cut|wc|cmp|stat|readlink|which|id|getent|pgrep|mountpoint|true|false)$/;

/** A word that the shell expands no further than to names of files, a join of two commands, or output that is dropped. */
const TOKEN =
  / *(?:(\|\|?|&&)|(?:[12]?> *\/dev\/null|2>&1)(?![^ |&])|((?:[\w./*?+:@,=%^!\][-]|'[^']*'|"[^"$`\\]*")+))/y;

/** Whether a shell line is sure to change nothing, so that what is known of the machine outlasts it. */
export function onlyLooks(text: string): boolean {
  const line = text.trim();
  let awaitsProgram = true;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < line.length; ) {
    const [token, join, word] = TOKEN.exec(line) ?? [];
    if (token === undefined || (awaitsProgram && !LOOKING_PROGRAM.test(word ?? ''))) return false;
    // Bash's `test -v` evaluates a subscript, and with it any command in that.
    if (word?.includes('$(') || word?.includes('`')) return false;
    awaitsProgram = join !== undefined;
  }
  return !awaitsProgram;
}
