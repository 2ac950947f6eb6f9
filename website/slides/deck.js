// Fonts differ from one machine to the next, so only the browser can tell what fits.

const SMALLEST_TYPE = 16;

function shrink(element, fits) {
  let size = parseFloat(getComputedStyle(element).fontSize);
  while (!fits() && size > SMALLEST_TYPE) element.style.fontSize = `${(size -= 0.5)}px`;
}

function fit(slide) {
  slide.style.display = "block";
  const body = slide.querySelector(".body");
  const content = body.firstElementChild;
  const fits = () => content.offsetHeight <= body.clientHeight && content.scrollWidth <= body.clientWidth;
  shrink(content.querySelector("pre") ?? content, fits);
  if (!fits()) content.classList.add("wrapped");
  slide.style.display = "";
}

addEventListener("load", () => {
  document.querySelectorAll(".slides > section").forEach(fit);
  Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0.02,
    maxScale: 4,
    center: false,
    controls: false,
    hash: true,
    hashOneBasedIndex: true,
    slideNumber: "c/t",
    transition: "none",
    scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
});
