/**
 * Under this key a compiled pillar says, by position, what of it is data and not the tree's own word: `placeholders`
 * among its slots and tokens, and `texts` among its texts. Nearly every pillar has no such key.
 */
export const FROM_DATA = '__from_data__';
