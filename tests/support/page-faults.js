// For `browse`: gives what keeps a reader from the page, or "none". It opens every row first.
(async () => {
  for (const details of document.querySelectorAll('details')) details.open = true;
  await new Promise((done) => setTimeout(() => requestAnimationFrame(done)));
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  function luminance(colours) {
    for (const colour of colours) {
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map(
      (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }
  function contrast(node) {
    const behind = [];
    for (let at = node; at; at = at.parentElement)
      behind.unshift(getComputedStyle(at).backgroundColor);
    const ratio = luminance([getComputedStyle(node).color]) / luminance(behind);
    return Math.max(ratio, 1 / ratio);
  }
  const faults = new Set();
  for (const node of document.querySelectorAll('main *, dialog *')) {
    const texts = [...node.childNodes].filter((child) => child.data?.trim());
    const box = node.getBoundingClientRect();
    const fault = (what) => faults.add(`${what}: ${node.outerHTML.slice(0, 80)}`);
    if (node.matches('a') && !/^(#|https?:\/\/)/.test(node.getAttribute('href'))) fault('a link');
    if (node.matches('img, iframe, script, object')) fault('markup');
    if (!texts.length || !box.width) continue;
    if (box.right > innerWidth + 1 || box.left < -1) fault('outside the window');
    // The date under a night's tile has the page behind it.
    if (contrast(node) < 4.5 && !node.closest('.nights')) fault('faint');
    if (texts.some(({ data }) => /\b(undefined|NaN|null|false)\b|\[object /.test(data)))
      fault('no value');
  }
  return [...faults].join('\n') || 'none';
})();
