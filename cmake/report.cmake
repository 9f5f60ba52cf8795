# Turns the files of the report's page into a C file, named by `report_page`.
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib) # Browsers inflate its format, and not zstd's.

set(folder ${PROJECT_SOURCE_DIR}/diff/report/page)
text_as_c(${folder}/markup.html markup)
text_as_c(${folder}/style.css style)
set(source "#include \"diff/report/internal.h\"\nconst char page_markup[] = ${markup};\nconst char page_style[] = ${style};\n")
string(APPEND source "const char page_script[] =\n")
foreach(name data listing table page)
  text_as_c(${folder}/${name}.js script)
  string(APPEND source "${script}\n")
endforeach()
string(APPEND source ";\n")
# JavaScript's ?? must not start a trigraph.
string(REPLACE "??" "?\\?" source "${source}")

set(report_page ${PROJECT_BINARY_DIR}/generated/report_page.c)
file(CONFIGURE OUTPUT ${report_page} CONTENT "@source@" @ONLY)
