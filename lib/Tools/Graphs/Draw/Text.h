#pragma once

#include "Tools/Graphs/Dump/Records.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

/// How users' text gets into a picture: it is made one printable line, and then escaped for its format.
namespace ptoc::draw {

/// One line of valid, printable UTF-8, cut with an ellipsis if it is wider than `columns`.
std::string oneLine(llvm::StringRef text, int columns = 200);
/// Of the result of `oneLine`. A Chinese character takes two.
int columnsOf(llvm::StringRef line);

std::string escapedForXml(llvm::StringRef text);
/// Without the quotes.
std::string escapedForDot(llvm::StringRef text);

/// "[6, $n]"
std::string listOf(llvm::ArrayRef<dump::Scalar> scalars);
/// "96 B", "1.5 KiB"
std::string sizeText(double bytes);
/// "1 tile", "2 tiles"
std::string counted(size_t count, llvm::StringRef noun);

} // namespace ptoc::draw
