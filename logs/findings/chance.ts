/** The chance of `hits` or more in `tries` independent tries, each of which hits with chance `rate`. */
export function chanceOfAtLeast(hits: number, tries: number, rate: number): number {
  if (hits > tries) return 0;
  if (hits <= 0 || rate >= 1) return 1;
  if (rate <= 0) return 0;
  // The sum below needs terms that shrink from the first, which holds only above the mean.
  if (hits <= tries * rate) return 1 - sumFrom(tries - hits + 1, tries, 1 - rate);
  return sumFrom(hits, tries, rate);
}

function sumFrom(hits: number, tries: number, rate: number): number {
  let logFirst = hits * Math.log(rate) + (tries - hits) * Math.log1p(-rate);
  for (let i = 1; i <= Math.min(hits, tries - hits); i++) logFirst += Math.log((tries - i + 1) / i);
  let sum = 0;
  for (let k = hits, term = Math.exp(logFirst); k <= tries && term > sum * 1e-12; k++) {
    sum += term;
    term *= ((tries - k) / (k + 1)) * (rate / (1 - rate));
  }
  return Math.min(sum, 1);
}

/** The log-likelihood of `hits` in `tries` at the rate that fits them best. */
export function bestFit(hits: number, tries: number): number {
  if (hits <= 0 || hits >= tries) return 0;
  return hits * Math.log(hits / tries) + (tries - hits) * Math.log1p(-hits / tries);
}

/** The share of hits above which a sample more likely came from the rate `high` than from `low`. */
export function dividingRate(low: number, high: number): number {
  const perMiss = Math.log((1 - low) / (1 - high));
  return perMiss / (perMiss + Math.log(high / low));
}
