/** The same for all spellings that a directory may take for one name. */
export const foldName = (name: string): string =>
  name
    .normalize('NFKD')
    .replace(/[\p{M}\p{Z}\p{C}\p{Default_Ignorable_Code_Point}]/gu, '')
    .toUpperCase()
    .toLowerCase();

export const isSameButForCase = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();
