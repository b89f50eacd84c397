/** A job id: the UTC time as 20 digits, down to microseconds. Ids sort as their times do. */
export function jidAt(epochMs: number, microseconds = 0): string {
  return new Date(epochMs).toISOString().replace(/\D/g, '') + String(microseconds).padStart(3, '0');
}

/** The time in a job id as Salt shows it: `2026, Mar 07 09:15:02.123456`. */
export function timeOfJid(jid: string): string {
  const month = 'JanFebMarAprMayJunJulAugSepOctNovDec'.substring(3 * Number(jid.slice(4, 6)) - 3).slice(0, 3);
  return jid.replace(/^(\d{4})\d\d(\d\d)(\d\d)(\d\d)(\d\d)(\d{6})$/, `$1, ${month} $2 $3:$4:$5.$6`);
}
