interface SaltUrl {
  readonly path: string;
  readonly saltenv?: string;
}

/** `salt://path?saltenv=name`; `undefined` for any other scheme. After a leading `|` the path is taken as it is. */
export function parseSaltUrl(url: string): SaltUrl | undefined {
  const [, path, saltenv] = /^salt:\/\/\|?\/*(.*?)(?:\?saltenv=(.*))?$/s.exec(url) ?? [];
  if (path === undefined) return undefined;
  return saltenv ? { path, saltenv } : { path };
}
